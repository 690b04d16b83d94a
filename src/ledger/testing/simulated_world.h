#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <vector>

#include "store/store.h"

namespace outfall::simulation {

// Unwinds a process that has been killed. No code under test may catch it.
struct Crash {};

// The chance of each fault at each call to the store.
struct Faults {
  double crash = 0;
  double power_cut = 0;  // Kills every process, and loses all that was not synced.
  double lost_request = 0;
  double lost_reply = 0;
  double late_rename = 0;  // Reported as failed, and carried out some time later.
  double pause = 0;        // The process stands still while the others go on.
  // Instead of by chance: the step at which its process is killed, or the power is cut.
  std::uint64_t crash_at = 0;
  std::uint64_t power_cut_at = 0;
};

// A file system in memory, and processes that take turns at it, one call at a time, in an order that
// follows from the seed alone.
class World {
 public:
  World(std::uint64_t seed, Faults faults) : random(seed), faults(faults) {}

  // Runs the programs side by side until all have returned.
  void run(const std::vector<std::function<void(int process)>>& programs);
  // A new start of a process, whose store throws Crash from when it is killed.
  [[nodiscard]] std::shared_ptr<Store> boot(int process);
  // Ends all faults, and carries out what was still on its way.
  void heal();

  // The contents of every file below a directory, by path.
  [[nodiscard]] std::map<std::string, std::string> files(const std::string& directory) const;
  [[nodiscard]] std::vector<std::string> children(const std::string& directory) const;
  bool chance(double probability) { return std::uniform_real_distribution<>()(random) < probability; }
  std::size_t pick(std::size_t count) { return random() % count; }

  std::mt19937_64 random;
  Faults faults;
  std::uint64_t steps = 0;

 private:
  friend class SimulatedStore;
  friend class SimulatedWriter;
  struct Node {
    bool directory = false;
    std::uint64_t id = 0;
    std::string bytes;
    std::size_t synced = 0;
    bool name_synced = true;
  };
  struct Process {
    bool running = false;
    std::uint64_t life = 0;
    std::uint64_t paused_until = 0;
    std::condition_variable turn;
  };

  // One call to the store: lets the others move, and then does `effect`, or not, and says so, or not.
  void step(int process, std::uint64_t life, const std::function<void()>& effect, bool may_be_late = false);
  void pass_turn();
  void await_turn(int process);
  void cut_power();
  void carry_out_late(std::size_t index);

  std::shared_ptr<Node> find(const std::string& path) const;
  std::shared_ptr<Node> add(const std::string& path, bool directory);
  std::vector<std::string> tree(const std::string& path) const;

  std::map<std::string, std::shared_ptr<Node>> nodes_{{"/", std::make_shared<Node>(Node{true})}};
  std::uint64_t ids_ = 0;
  std::vector<std::function<void()>> late_;
  std::mutex mutex_;
  std::map<int, Process> processes_;
  int turn_ = -1;
};

}  // namespace outfall::simulation
