// Runs the real ledger and the real file destination over a simulated store, with faults at every step.
// A failure prints its seed; OUTFALL_SEEDS=N runs a longer campaign.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>

#include "base/fail.h"
#include "base/text.h"
#include "ledger/compact.h"
#include "ledger/json.h"
#include "ledger/retire.h"
#include "ledger/testing/simulated_world.h"
#include "sink/staged_file.h"

namespace outfall::simulation {
namespace {

constexpr std::int64_t records_per_split = 12;
const std::vector<std::string> splits{"a", "b"};

struct Shared {
  World& world;
  int runs = 0;
  std::set<std::string> announced;
};

class Announce final : public RotationAction {
 public:
  explicit Announce(Shared& shared) : shared_(shared) {}
  void run(PublishedFile& file) const override { shared_.announced.insert(file.url); }

 private:
  Shared& shared_;
};

// One run, doing what the engine does, in a random order and with wrong guesses about who is dead.
class Lander {
 public:
  Lander(Shared& shared, const std::shared_ptr<Store>& store)
      : world_(shared.world),
        destination_({store, "/lake"}, {.list = {{"announce", std::make_shared<Announce>(shared)}}}),
        run_(
            {store, "/state"}, {{"lake", destination_.address()}},
            [this](const Endpoint&) -> Destination& { return destination_; },
            fmt::format("run{:03}", ++shared.runs)),
        area_(destination_, run_, "lake", nullptr) {
    destination_.width = 1;
    run_.snapshot_interval = 3;
    run_.archives_to_join = 3;
    run_.ledger().digest_interval = 2;
    for (const std::string& split : splits) {
      from_[split] =
          run_.ledger().look([&](const LedgerState& state) { return state.position("source", split); });
      next_[split] = from_[split].value_or(Position()).offset;
    }
    sweep(run_, destination_, destination_.open(run_.id().ledger));
  }

  void act_at_random() {
    const std::size_t choice = world_.pick(20);
    if (choice < 8) return write(splits[world_.pick(splits.size())]);
    if (choice < 13) return commit(false);
    if (choice < 15) return run_.heartbeat();
    if (choice < 17) return run_.take_snapshot_turn() ? compact(run_) : void();
    const std::vector<std::string> others = other_runs();
    if (others.empty()) return;
    const std::string& other = others[world_.pick(others.size())];
    choice < 19 ? retire(run_, other) : publish_for(run_, other);
  }

  void drain() {
    for (const std::string& other : other_runs()) retire(run_, other);
    for (const std::string& split : splits) {
      while (next_[split] < records_per_split) write(split);
    }
    finish();
  }

  void finish() {
    commit(true);
    run_.finish();
  }

  void retire_self() { retire(run_, run_.id().run); }
  bool is_retired() { return run_.is_retired(); }

 private:
  struct File {
    std::unique_ptr<StagedFile> staged;
    std::uint64_t records = 0;
  };

  std::vector<std::string> other_runs() {
    std::set<std::string> runs = list_runs(run_.layout());
    runs.erase(run_.id().run);
    return {runs.begin(), runs.end()};
  }

  void write(const std::string& split) {
    if (next_[split] == records_per_split) return;
    File& file = files_[split];
    if (!file.staged) {
      file.staged =
          std::make_unique<StagedFile>(area_, fmt::format("{}/{:03}", split, run_.reserve("sequence")));
      file.staged->connect(/*visible=*/world_.chance(0.4));
    }
    Buffer line;
    line.append(fmt::format("{}{}\n", split, next_[split]++));
    file.staged->write(std::move(line), nullptr);
    ++file.records;
  }

  void commit(bool last) {
    Entry entry;
    for (auto file = files_.begin(); file != files_.end();) {
      const bool close = last || world_.chance(0.5);
      auto& [staged, records] = file->second;
      entry.outputs.push_back(close ? staged->close(records).front() : staged->sync(records));
      file = close ? files_.erase(file) : std::next(file);
    }
    for (const std::string& split : splits) {
      if (next_[split] == from_[split].value_or(Position()).offset) continue;
      entry.ranges.push_back({"source", split, from_[split], {next_[split]}});
      from_[split] = entry.ranges.back().to;
    }
    run_.commit(entry);
  }

  World& world_;
  FileDestination destination_;
  Run run_;
  StagingArea area_;
  std::map<std::string, std::optional<Position>> from_;
  std::map<std::string, std::int64_t> next_;
  std::map<std::string, File> files_;
};

void work(Shared& shared, int process, int actions) {
  while (actions > 0) {
    const auto store = shared.world.boot(process);
    std::optional<Lander> lander;
    try {
      try {
        --actions;
        lander.emplace(shared, store);
        for (; actions > 0; --actions) lander->act_at_random();
        if (shared.world.chance(0.5)) lander->finish();
      } catch (const Error& error) {
        // Nothing here may need a human. A lost reply may also have hidden that the run was retired.
        if (error.kind() != Error::Kind::superseded && error.kind() != Error::Kind::unavailable) {
          const Faults faults = std::exchange(shared.world.faults, {});
          EXPECT_TRUE(lander && lander->is_retired()) << error.what();
          shared.world.faults = faults;
        }
        if (lander && shared.world.chance(0.3))
          unless(Error::Kind::unavailable, [&] { lander->retire_self(); });
      }
    } catch (const Crash&) {  // NOLINT(bugprone-empty-catch): the process starts again.
    }
  }
}

void expect_every_record_once(const Shared& shared) {
  std::vector<std::string> landed;
  for (const auto& [path, bytes] : shared.world.files("/lake")) {
    ASSERT_THAT(path, testing::Not(testing::HasSubstr(".outfall"))) << "left staged";
    ASSERT_THAT(bytes, testing::EndsWith("\n")) << path;
    EXPECT_TRUE(shared.announced.contains(path)) << path;
    std::ranges::copy(split(trim(bytes), '\n'), std::back_inserter(landed));
  }
  std::vector<std::string> expected;
  for (const std::string& split : splits) {
    for (int record = 0; record < records_per_split; ++record)
      expected.push_back(split + std::to_string(record));
  }
  // In order too, because files are named in the order of their numbers.
  EXPECT_EQ(landed, expected);
  EXPECT_THAT(shared.world.children("/state/runs"), testing::IsEmpty());
  EXPECT_THAT(shared.world.children("/state/retiring"), testing::IsEmpty());
}

// The archives and the live entries together hold every entry, and each follows on from those before.
void expect_whole_audit_trail(const World& world) {
  std::map<std::uint64_t, std::string> entries;
  for (const auto& [path, bytes] : world.files("/state/ledger")) {
    entries[*leading_number(path.substr(path.rfind('/') + 1))] = trim(bytes);
  }
  for (const auto& [path, bytes] : world.files("/state/history")) {
    std::uint64_t number = *leading_number(path.substr(path.rfind('-') + 1));
    for (const std::string& line : split(trim(bytes), '\n')) entries[number++] = line;
  }
  LedgerState state;
  for (const auto& [number, json] : entries) {
    const auto entry = decode<Entry>(json, "entry");
    ASSERT_EQ(number, state.number + 1);
    ASSERT_EQ(state.find_conflict(entry), nullptr) << json;
    state.apply(entry);
  }
  for (const std::string& split : splits)
    EXPECT_EQ(state.position("source", split), Position{records_per_split});
}

// Returns the number of steps taken before the faults were healed.
std::uint64_t simulate(std::uint64_t seed, int processes, int actions, const Faults& faults) {
  SCOPED_TRACE(fmt::format("seed {}, {} processes, crash at {}, power cut at {}", seed, processes,
                           faults.crash_at, faults.power_cut_at));
  Ledger::read_ahead = 1;
  World world(seed, faults);
  Shared shared{world};
  world.run(
      std::vector<std::function<void(int)>>(processes, [&](int process) { work(shared, process, actions); }));
  const std::uint64_t steps = world.steps;
  world.heal();
  world.run({[&](int process) {
    const auto store = world.boot(process);
    try {
      Lander(shared, store).drain();
    } catch (const Error& error) {
      ADD_FAILURE() << "no progress once healed: " << error.what();
    }
  }});
  expect_every_record_once(shared);
  expect_whole_audit_trail(world);
  return steps;
}

std::uint64_t seeds(std::uint64_t usual) {
  const char* wanted = std::getenv("OUTFALL_SEEDS");
  return wanted == nullptr ? usual : std::stoull(wanted);
}

TEST(Simulation, ACrashOrAPowerCutAtEveryStepLosesAndDoublesNothing) {
  for (const int processes : {1, 2, 3}) {
    const int actions = 36 / processes;
    const std::uint64_t steps = simulate(processes, processes, actions, {});
    ASSERT_GT(steps, 150);
    for (std::uint64_t step = 1; step <= steps && !HasFailure(); ++step) {
      simulate(processes, processes, actions, {.crash_at = step});
      simulate(processes, processes, actions, {.power_cut_at = step});
    }
  }
}

TEST(Simulation, PausedRunsThatAreWronglyRetiredDoubleNothing) {
  for (std::uint64_t seed = 1; seed <= seeds(500) && !HasFailure(); ++seed) {
    simulate(seed, 2 + static_cast<int>(seed % 2), 40, {.pause = 0.02});
  }
}

TEST(Simulation, AllFaultsAtOnce) {
  const std::size_t usual = LedgerState::most_in_memory;
  constexpr Faults faults{.crash = 0.003,
                          .power_cut = 0.001,
                          .lost_request = 0.003,
                          .lost_reply = 0.005,
                          .late_rename = 0.03,
                          .pause = 0.01};
  for (std::uint64_t seed = 1; seed <= seeds(1000) && !HasFailure(); ++seed) {
    LedgerState::most_in_memory = seed % 3 == 0 ? 1 : usual;
    simulate(seed, 2 + static_cast<int>(seed % 2), 40, faults);
  }
  LedgerState::most_in_memory = usual;
}

TEST(Simulation, ASeedRepeatsItself) {
  constexpr Faults faults{.crash = 0.01, .lost_reply = 0.01, .pause = 0.01};
  EXPECT_EQ(simulate(7, 3, 40, faults), simulate(7, 3, 40, faults));
}

}  // namespace
}  // namespace outfall::simulation
