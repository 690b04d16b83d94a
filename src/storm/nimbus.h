#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "storm/connection.h"

namespace outfall::storm {

// Takes a stream of bytes, piece by piece.
using Output = std::function<void(std::string_view bytes)>;

struct Listed {
  std::string id;
  std::string name;
  std::string status;  // active, inactive, rebalancing or killed.
  int workers = 0;     // The slots that it has.
  std::chrono::seconds uptime{};
};

struct Cluster {
  std::vector<Listed> topologies;  // By name.
  std::set<std::string> hosts;     // Of the supervisors.
  int free_slots = 0;

  // By its name in the topology file or in Storm. Null if there is none.
  [[nodiscard]] const Listed* find(const std::string& name) const;
};

// One of our workers, or a spout or bolt of someone else's topology.
struct Component {
  struct Report {
    std::int64_t time_ms;
    std::string cause;
  };

  std::string name;
  std::string place;  // HOST:PORT; empty while it has no slot.
  bool ended = false;
  std::int64_t stopped_ms = 0;  // When it last said that it has committed and stopped.
  std::vector<Report> errors;   // The latest of each cause, newest first.
};

struct Submission {
  std::string name;
  int workers;
  std::size_t memory;  // Of each.
  std::function<void(const Output&)> write_jar;
};

class Nimbus {
 public:
  // Connects to the first that answers, and goes on to the leader if that is another.
  Nimbus(const std::vector<ServerUrl>& addresses, const std::optional<KerberosOptions>& kerberos);
  ~Nimbus();

  [[nodiscard]] Cluster cluster();
  // None if the topology has gone, or if we may not look at it.
  [[nodiscard]] std::vector<Component> components(const Listed& topology);
  void submit(const Submission& submission);
  // Storm deactivates the topology, and removes it after `wait`. A second call may shorten that.
  void kill(const Listed& topology, std::chrono::seconds wait);

 private:
  class Client;
  std::unique_ptr<Client> client_;
};

}  // namespace outfall::storm
