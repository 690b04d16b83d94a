#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "outfall/bolt.h"
#include "outfall/options.h"
#include "outfall/spout.h"

namespace outfall {

class Shuffle;

struct SpoutSpec {
  std::string name;  // The ledger keeps its positions under this name.
  std::shared_ptr<Source> source;
  std::optional<int> parallelism;
  std::shared_ptr<Operator> parser;  // If not null, the bolts get its output in place of the source's.
  Setting config;
  std::size_t max_pending = 1'000'000;
};

struct BoltSpec {
  std::string name;
  std::shared_ptr<Operator> op;
  std::vector<Input> inputs;
  std::optional<int> parallelism;
  Setting config;
  Duration tick{};
};

// Where the status page, /metrics and /healthz are served: on the first of these ports that is free.
struct HttpAddress {
  std::string host = "127.0.0.1";
  int first_port = 0;  // Zero for any.
  int last_port = 0;
};

// A graph of spouts and bolts, without cycles, and the ledger that makes it exactly once.
struct Topology {
  std::string name;
  std::string state;          // The ledger's URL.
  std::string state_user;     // Who to be there; empty for the store's default.
  Setting state_credentials;  // A map of the options, such as `kerberos`, by which a file sink logs in there.
  std::optional<Duration> commit_every;
  std::size_t memory = std::size_t{256} << 20;
  Setting config;
  int retries = 3;
  Duration message_timeout = std::chrono::seconds(30);
  // A batch with more rejects than this stops the run, uncommitted.
  struct RejectLimit {
    std::uint64_t count = 1000;
    double share = 0.1;  // Of the batch's records.

    [[nodiscard]] bool passed_by(std::uint64_t rejected, std::uint64_t records) const {
      return rejected > count && static_cast<double>(rejected) > share * static_cast<double>(records);
    }
  } max_rejects;
  std::optional<HttpAddress> http;
  Duration stall_after = std::chrono::seconds(30);  // Health is bad once a commit or an outage lasts longer.

  std::vector<SpoutSpec> spouts;
  std::vector<BoltSpec> bolts;
  // The sink that gets each rejected record, as a JSON object in a field named `value`.
  std::shared_ptr<Operator> dead_letters;
  // Carries fields and global groupings between workers. Without it, they hold within one worker.
  std::shared_ptr<Shuffle> shuffle;
};

}  // namespace outfall
