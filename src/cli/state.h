#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/command.h"
#include "ledger/status.h"
#include "outfall/topology.h"

namespace outfall::cli {

inline const std::string state_help =
    "STATE is a topology file, the destination of a land, or the URL of a state.";

// A source that a ledger holds positions for. Under `land`, several may have the same name.
struct NamedSource {
  std::string name;
  Address address;
  std::shared_ptr<Source> source;  // Null if it must be remade from the address.

  [[nodiscard]] std::shared_ptr<Source> open(const Registry& registry) const;
};

// The ledger that a command's STATE operand names.
struct State {
  Location location;
  LedgerStatus status;
  std::vector<NamedSource> sources;
  StoreOptions login;
  // By sink, for entries of format version 1, which do not say.
  std::map<std::string, Whereabouts> sinks;
};

void require_ledger(const Location& state, const Topology& topology);

// Takes --set, --user, --kerberos and --tls from the arguments. The positions leave out the ledger's
// counters.
[[nodiscard]] State read_state(const Arguments& arguments, Registry& registry);

// What a seek does to its split, as a sentence.
[[nodiscard]] std::string describe_seek(const Range& move);

}  // namespace outfall::cli
