#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <unordered_set>

#include "connectors/files/claims.h"
#include "connectors/files/planner.h"
#include "connectors/files/rivals.h"
#include "connectors/files/shares.h"

namespace outfall::files {

// When a survey has to look at a file again, apart from the polls of `watch`.
enum class Rescan : std::uint8_t { never, later, soon };

// What the tasks of one spout share: whichever is free surveys the source for all, and each takes the next
// job when it has none. A split stays with one task, and claimed, from then until that task's work on it is
// committed. Safe on any thread.
class Backlog {
 public:
  // What a survey starts from.
  struct Scan {
    std::unique_ptr<KnownFiles> known;
    std::unordered_set<std::string> busy_splits;
    std::unordered_set<std::string> busy_files;
    Clock::time_point started;
    Survey survey;
  };
  enum class State : std::uint8_t {
    working,
    waiting,  // For an upload, for another worker, or for the commit.
    finished,
  };

  explicit Backlog(Options given) : options(std::move(given)) {}

  // Before all else, by each task.
  void join(const SpoutContext& context);
  // Null without that option.
  [[nodiscard]] Claims* claims() const { return claims_.get(); }
  // Null with it.
  [[nodiscard]] Shares* shares() const { return shares_.get(); }
  [[nodiscard]] bool owns(std::string_view split) const { return !shares_ || shares_->owns(split); }
  [[nodiscard]] Shares::Standing standing() const;
  // Keeps the shares up to date, and `outfall status`. Returns at once unless either is due.
  void keep_in_touch(SpoutContext& context);
  // Gives up its share, if it has finished and all is committed.
  void leave_if_done(SpoutContext& context);
  // For each position that another worker commits: whether ours must not be.
  [[nodiscard]] bool clashes_with(const std::string& split, const Position& position);
  // Other workers wait for the commit, and so do a remote store's removals, which can take long.
  [[nodiscard]] bool waits_for_commit() const {
    return options.claims || shares_->has_others() || (options.is_remote() && options.takes_away);
  }
  // A task that is told `finished` gets no more jobs until it is dropped.
  [[nodiscard]] State state_for(int task);

  // Null unless a survey is due. It ends with `plan`, or with `abandon_scan` if another is to follow at once.
  [[nodiscard]] std::unique_ptr<Scan> begin_scan(SpoutContext& context);
  void plan(Scan& scan);
  void abandon_scan();

  // The next jobs, which are in that task's hands until each is put down.
  [[nodiscard]] std::deque<Job> take(int task, std::size_t most);
  void put_down(const Job& job, Rescan rescan);
  // Whether the task may advance these splits outside any job.
  [[nodiscard]] bool are_free_for(int task, const Positions& splits) const;
  // Whether renames among these splits are for this worker to record.
  [[nodiscard]] bool should_carry_over(const Positions& splits) const;
  // `superseded` if another worker has committed that file under another name.
  void advanced(int task, const std::string& split, const Position& position);
  void committed(const Positions& positions);
  // All that the task has advanced is committed.
  void settled(int task);
  // Keeps a split in hand until it is let go, while its file waits to be taken away.
  void keep(const std::string& split);
  void let_go(const std::string& split, Rescan rescan);
  // Forgets all that the task has in hand or has advanced.
  void drop(int task);

  // As the planner's.
  void note_fault(const Job& job);
  bool note_missing(const ListedFile& file);
  void note_unfinished(const ListedFile& file);
  // False if it has been before.
  [[nodiscard]] bool is_news(const std::string& failure);

  Options options;
  std::atomic<std::uint64_t> bytes_done = 0;
  std::atomic<std::uint64_t> bytes_total = 0;

 private:
  struct Hold {
    int task = 0;
    bool in_hand = false;
    bool kept = false;
    std::uint64_t survey = 0;  // That found the job in hand.
    std::string likeness;      // By which its file would be known under another name.
    std::optional<Position> uncommitted;
  };
  using Holds = std::map<std::string, Hold, std::less<>>;

  void hand_over(int task, Job job, std::deque<Job>& hand);
  [[nodiscard]] std::vector<std::string> held_splits() const;
  void schedule(Rescan rescan);
  Holds::iterator end_if_free(Holds::iterator hold);
  void tell_what_is_left(const Plan& plan) const;

  mutable std::mutex mutex_;
  std::unique_ptr<Claims> claims_;
  std::unique_ptr<Shares> shares_;
  Rivals rivals_{options};
  std::uint64_t surveys_ = 0;
  Clock::time_point next_report_;  // For the first task only.
  Planner planner_{options};
  std::deque<Job> jobs_;
  std::map<int, std::deque<Job>> own_jobs_;  // Those that only one task can do.
  std::set<int> finished_tasks_;
  Holds holds_;
  std::size_t in_hand_ = 0;
  std::set<std::string> failures_;

  bool polls_ = false;
  bool scanning_ = false;
  bool scan_soon_ = true;
  bool scan_later_ = false;
  bool awaits_uploads_ = false;
  Clock::time_point next_scan_;
  std::optional<Clock::time_point> patient_until_;
};

}  // namespace outfall::files
