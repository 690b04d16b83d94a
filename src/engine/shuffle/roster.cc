#include "engine/shuffle/roster.h"

#include <algorithm>

#include "base/fail.h"
#include "base/periodic.h"
#include "base/text.h"
#include "engine/shuffle/need.h"
#include "engine/shuffle/traffic.h"
#include "ledger/retire.h"
#include "outfall/log.h"

namespace outfall {
namespace {

constexpr const char* roster_split = "groupings";
// In place of an exchange's signature.
constexpr const char* any_workers = "none";
constexpr const char* one_worker = "alone";

struct Roster {
  std::int64_t generation = 0;  // Rises whenever the list starts anew.
  std::string groupings = any_workers;
  std::vector<std::string> runs;

  static Roster at(const std::optional<Position>& position) {
    if (!position) return {};
    const std::vector<std::string> words = split(position->detail, ' ');
    return {position->offset, words.front(), {words.begin() + 1, words.end()}};
  }
  [[nodiscard]] Position position() const { return {generation, groupings + ' ' + join(runs, " ")}; }
};

// False if the other run shows itself alive. One that was just killed, or told to stop, gets a moment to go.
bool outlast(Run& self, const std::string& other, const std::stop_token& stop) {
  constexpr Duration grace{2000};
  constexpr Duration look_every{250};
  const auto last_beat = [&] {
    return self.layout().store().stat(self.layout().run(other)).value_or(FileInfo()).modified_ms;
  };
  const std::int64_t first_beat = last_beat();
  for (const auto deadline = Clock::now() + grace; !fence_if_silent(self, other); self.heartbeat()) {
    if (Clock::now() >= deadline) {
      if (is_alive_here(other).has_value()) return false;
      if (last_beat() != first_beat) return fence_if_silent(self, other);
      log::warn_once(fmt::format("waiting to see whether run {} is alive", other));
    }
    if (!sleep_unless_stopped(look_every, stop)) return false;
  }
  return true;
}

class Enrolment {
 public:
  Enrolment(const Plan& plan, const Journal::Host& host, std::string_view ledger_key)
      : exchange_(plan.exchange.get()),
        host_(host),
        run_(*host.run),
        ledger_key_(ledger_key),
        why_alone_(why_one_worker_only(host.topology)),
        groupings_(exchange_ != nullptr ? exchange_->signature()
                   : why_alone_.empty() ? any_workers
                                        : one_worker) {}

  // False if another run has changed the list meanwhile.
  bool try_once() {
    const std::optional<Position> before = run_.own_position(roster_split);
    Roster roster = Roster::at(before);
    if (groupings_ == any_workers && roster.groupings == any_workers) return true;
    const std::set<std::string> present = list_runs(run_.layout());
    std::erase_if(roster.runs, [&](const std::string& run) { return !present.contains(run); });

    Entry entry{.kind = Entry::Kind::reserve};
    if (!fits(roster)) {
      const auto gone = [&](const std::string& other) { return outlast(run_, other, host_.stop); };
      const bool free = !is_bound() && std::ranges::all_of(roster.runs, gone);
      run_.refresh();
      // A broker may have been slow to hear of a new topic.
      if (run_.own_position(roster_split) != before || fits(roster)) return false;
      if (!free) refuse(roster);
      refuse_to_leave_tuples(roster);
      roster = {roster.generation + 1, groupings_};
      if (exchange_ != nullptr) entry.ranges = create_channels(roster.generation);
    }
    roster.runs.push_back(run_.id().run);
    entry.ranges.push_back({"", roster_split, before, roster.position()});
    if (!run_.try_append(std::move(entry))) return false;
    if (exchange_ != nullptr && !is_bound()) exchange_->bind(ledger_key_, roster.generation);
    return true;
  }

 private:
  [[nodiscard]] bool is_bound() const { return exchange_ != nullptr && exchange_->generation() != 0; }

  [[nodiscard]] bool fits(const Roster& roster) const {
    if (groupings_ != roster.groupings || groupings_ == one_worker) return false;
    if (exchange_ == nullptr) return true;
    if (is_bound() && exchange_->generation() != roster.generation) return false;
    return std::ranges::all_of(exchange_->channels_of(ledger_key_, roster.generation),
                               [&](const Channel& channel) { return exchange_->shuffle().exists(channel); });
  }

  [[noreturn]] void refuse(const Roster& roster) const {
    const std::string url = run_.layout().url();
    if (!why_alone_.empty())
      fail(Error::Kind::usage, "another worker is running on the ledger at {}, and {}", url, why_alone_);
    if (is_bound() && exchange_->generation() == roster.generation)
      fail(Error::Kind::failed, "a topic of the shuffle was deleted; stop all workers, and start them again");
    fail(
        Error::Kind::usage,
        "another worker is running on the ledger at {} with another `shuffle`, or other groupings, fields or "
        "parallelism behind it; stop all workers before you change those",
        url);
  }

  void refuse_to_leave_tuples(const Roster& roster) const {
    const Traffic traffic = total_traffic(run_, roster.generation);
    if (traffic.sent <= traffic.received || host_.options.fresh) return;
    fail(Error::Kind::usage,
         "{} tuples have not come out of the shuffle yet, and {}, or pass --fresh to lose them",
         show_count(traffic.sent - traffic.received),
         groupings_ == roster.groupings
             ? "Kafka lacks a topic of theirs; restore the old `shuffle` or state"
             : "it or a bolt behind it has changed; run the old topology with --drain first");
  }

  // Returns their first positions.
  [[nodiscard]] std::vector<Range> create_channels(std::int64_t generation) const {
    std::vector<Range> starts;
    for (const Channel& channel : exchange_->channels_of(ledger_key_, generation)) {
      exchange_->shuffle().create(channel);
      for (const Shuffle::End& end : exchange_->shuffle().ends(channel))
        starts.push_back({shuffle_spout_name, end.split, {}, {end.offset}});
    }
    return starts;
  }

  Exchange* const exchange_;
  const Journal::Host& host_;
  Run& run_;
  const std::string_view ledger_key_;
  const std::string why_alone_;
  const std::string groupings_;
};

}  // namespace

bool fence_if_silent(Run& self, const std::string& other) {
  const auto directory = self.layout().store().stat(self.layout().run(other));
  if (directory && is_alive_here(other).value_or(true) &&
      Duration(self.confirm_alive() - directory->modified_ms) < 3 * heartbeat_interval) {
    return false;
  }
  fence(self, other);
  return true;
}

void enrol(const Plan& plan, const Journal::Host& host, std::string_view ledger_key) {
  if (plan.purpose != Purpose::landing) return;
  for (Enrolment enrolment(plan, host, ledger_key); !enrolment.try_once();) continue;
}

}  // namespace outfall
