#include "connectors/files/files_spout.h"

#include <algorithm>

#include "base/fail.h"
#include "connectors/files/flume_positions.h"
#include "connectors/files/remote_identity.h"
#include "connectors/files/visit.h"
#include "outfall/log.h"

namespace outfall::files {
namespace {

using namespace std::chrono_literals;

// A step counts as this many bytes read, so that a call of `next` stays brief on small files too.
constexpr std::size_t cost_of_step = 1 << 10;
constexpr Duration longest_call = 20ms;
// After a commit, which may be the last. What a remote store leaves undone by then waits for the next run.
constexpr Duration time_to_remove = 1s;
constexpr Duration shortest_rest = 250ms;
constexpr Duration longest_rest = 4s;
// Files that go quickly are claimed several at a time, to save round trips to Redis and to the ledger.
constexpr std::size_t largest_hand = 64;
constexpr Duration quick_hand = 200ms;
// Servers limit the connections of a client.
constexpr int most_remote_tasks = 8;

class FilesSpout final : public Spout {
 public:
  explicit FilesSpout(std::shared_ptr<Backlog> backlog)
      : backlog_(std::move(backlog)), options_(backlog_->options) {}

  ~FilesSpout() override {
    if (!task_) return;
    rewind();
    if (Claims* claims = backlog_->claims()) claims->flush();
  }

  void open(SpoutContext& context) override {
    // A file that has landed may since have been rotated or taken away.
    if (context.info().index == 0 && !context.committed(options_.root.url())) require_root(options_);
    take_over_from_flume(options_, context);
    take_over_from_other_schemes(options_, context);
    backlog_->join(context);
    task_.emplace(context, *backlog_);
  }

  Next next() override {
    if (options_.is_remote() && task_->index >= most_remote_tasks) return Next::done;
    if (Claims* claims = backlog_->claims()) claims->note_activity();
    if (!std::exchange(watches_others_, true)) {
      task_->context.watch_others([backlog = backlog_](const std::string& split, const Position& position) {
        return backlog->clashes_with(split, position);
      });
    }
    task_->notice_commits();
    backlog_->keep_in_touch(task_->context);
    make_way();
    remover_.work({});
    conclude_removals();
    const Next next = work() ? Next::more : rest_or_end();
    if (task_->index == 0 && !task_->polls) {
      const std::uint64_t done = backlog_->bytes_done;
      task_->context.report_progress(done, std::max<std::uint64_t>(done, backlog_->bytes_total));
    }
    return next;
  }

  void vouch() override {
    if (visit_) visit_->vouch();
  }

  void committed(const Positions& positions) override {
    backlog_->committed(positions);
    for (const auto& [split, position] : positions) remover_.committed(split, position);
    remover_.work(time_to_remove);
    // A remote store's may move positions, which only `next` can do.
    if (!options_.is_remote()) conclude_removals();
    backlog_->leave_if_done(task_->context);
  }

  void rewind() override {
    watches_others_ = false;
    errand_.cancel();
    remover_.forget_all();
    visit_.reset();
    hand_.clear();
    abandon_scan();
    backlog_->drop(task_->index);
  }

 private:
  void give_up_if_lost() {
    if (!visit_ || backlog_->owns(visit_->split())) return;
    visit_->give_up();
    visit_.reset();
  }

  // Commits what it has read of files that have become another worker's.
  void make_way() {
    const Shares* shares = backlog_->shares();
    if (shares == nullptr || shares->changes() == changes_seen_ || errand_.pending()) return;
    changes_seen_ = shares->changes();
    give_up_if_lost();
    if (!backlog_->standing().holds_only_its_own) task_->request_commit();
  }

  // False if there was nothing to do.
  bool work() {
    const Clock::time_point deadline = Clock::now() + longest_call;
    for (std::size_t cost = 0; cost < Content::piece_size / 2; cost += cost_of_step) {
      if (!errand_.pending() && !begin_step()) return cost > 0;
      const bool scans = scan_ != nullptr;
      if (errand_.pending() && (!errand_.finish(longest_call) || scans)) break;
      if (visit_) cost += visit_->take_cost();
      if (visit_ && visit_->ended()) end_visit();
      if (options_.is_remote() && Clock::now() > deadline) break;
    }
    return true;
  }

  bool begin_step() {
    if (!visit_ && Clock::now() < rest_until_) return false;
    if (visit_) {
      visit_->step(errand_);
    } else if (!hand_.empty()) {
      visit_.emplace(*task_, remover_, std::move(hand_.front()));
      hand_.pop_front();
      give_up_if_lost();
    } else if (take_hand()) {
      keep_claimed_jobs();
    } else if (scan_ = backlog_->begin_scan(task_->context); scan_) {
      errand_.start([this] { scan_->survey = take_survey(options_, *scan_->known); },
                    [this](const std::optional<Error>& fault) { after_survey(fault); });
    } else {
      return false;
    }
    return true;
  }

  bool take_hand() {
    const Clock::time_point now = Clock::now();
    const std::size_t most = now < hand_taken_ + quick_hand ? std::min(2 * hand_size_, largest_hand) : 1;
    hand_ = backlog_->take(task_->index, most);
    if (hand_.empty()) return false;
    hand_size_ = hand_.size();
    hand_taken_ = now;
    return true;
  }

  void end_visit() {
    const std::optional<Error> outage = visit_->outage();
    visit_.reset();
    if (!outage) {
      rest_ = {};
      return;
    }
    // One file can stall. If a second does, it is the server, which other workers may still reach.
    for (; rest_ > Duration() && !hand_.empty(); hand_.pop_front())
      backlog_->put_down(hand_.front(), Rescan::soon);
    wait_out(*outage);
  }

  Next rest_or_end() {
    const Backlog::State state = backlog_->state_for(task_->index);
    if (state == Backlog::State::waiting && backlog_->waits_for_commit()) task_->request_commit();
    if (state == Backlog::State::finished) backlog_->leave_if_done(task_->context);
    return state == Backlog::State::finished ? Next::done : Next::idle;
  }

  void after_survey(const std::optional<Error>& fault) {
    if (fault) {
      abandon_scan();
      return wait_out(*fault);
    }
    rest_ = {};
    const Survey& survey = scan_->survey;
    for (const std::string& failure : survey.failures) task_->report(failure);
    if (!survey.renamed.empty() && record_renames(*scan_)) return abandon_scan();
    if (scan_->known->knows_nothing() && survey.files.empty() && !task_->polls)
      log::warn_once(fmt::format("{} holds no file to land", options_.root.url()));
    backlog_->plan(*scan_);
    scan_.reset();
  }

  void abandon_scan() {
    if (std::exchange(scan_, nullptr)) backlog_->abandon_scan();
  }

  // False if that has to wait for another task or worker.
  bool record_renames(const Backlog::Scan& scan) {
    const Positions changes = carry_over(scan.survey, *scan.known);
    if (!backlog_->should_carry_over(changes)) return false;
    if (!backlog_->are_free_for(task_->index, changes)) {
      task_->context.request_commit();
      return false;
    }
    std::vector<SplitPtr> splits;
    for (const auto& [name, position] : changes) {
      const SplitPtr& split = splits.emplace_back(task_->context.claim(name));
      if (digest_of(split->position()) != scan.known->digest(name)) return true;
    }
    for (const SplitPtr& split : splits) task_->advance(split, changes.at(split->name()));
    if (backlog_->shares() != nullptr && backlog_->shares()->has_others()) task_->request_commit();
    return true;
  }

  void keep_claimed_jobs() {
    Claims* claims = backlog_->claims();
    if (claims == nullptr) return;
    std::vector<std::string> splits;
    splits.reserve(hand_.size());
    for (const Job& job : hand_) splits.push_back(job.file.url);
    for (const bool won : claims->take(splits)) {
      won ? hand_.push_back(std::move(hand_.front())) : backlog_->put_down(hand_.front(), Rescan::later);
      hand_.pop_front();
    }
    // The last owner may have only just committed it.
    if (!hand_.empty()) task_->context.refresh();
  }

  // The engine would drop all that is uncommitted, which a server that keeps failing could repeat for ever.
  void wait_out(const Error& fault) {
    if (fault.kind() != Error::Kind::unavailable || !options_.is_remote()) throw fault;
    task_->context.report_error(fmt::format("{}; waiting", fault.what()));
    rest_ = std::clamp(2 * rest_, shortest_rest, longest_rest);
    rest_until_ = Clock::now() + rest_;
  }

  void conclude_removals() {
    for (const Remover::Removal& removal : remover_.take_results()) {
      const std::string& name = removal.job.file.url;
      if (removal.fault) {
        task_->report(fmt::format("{} has landed, but is still there: {}", name, removal.fault->what()));
        backlog_->note_fault(removal.job);
      }
      // With no id, a file that stays spent would be taken for the next one of its name once it changes.
      const SplitPtr split = !removal.gone && options_.is_remote() ? task_->context.claim(name) : nullptr;
      if (split && split->position() == removal.end) {
        Bookmark mark = *Bookmark::of(removal.end);
        mark.stage = Stage::done;
        task_->advance(split, mark.position(removal.end.time_ms));
      }
      backlog_->let_go(name, split ? Rescan::later : Rescan::never);
    }
  }

  std::shared_ptr<Backlog> backlog_;
  const Options& options_;
  std::optional<TaskLink> task_;
  bool watches_others_ = false;
  std::uint64_t changes_seen_ = 0;
  std::deque<Job> hand_;
  std::size_t hand_size_ = 1;  // Of the last one, when it was taken.
  Clock::time_point hand_taken_;
  Duration rest_{};  // Since the last outage.
  Clock::time_point rest_until_;
  Remover remover_{options_};

  // The errand's own, while it is pending.
  std::unique_ptr<Backlog::Scan> scan_;
  std::optional<Visit> visit_;
  Errand errand_{options_.is_remote()};
};

}  // namespace

std::unique_ptr<Spout> make_spout(std::shared_ptr<Backlog> backlog) {
  return std::make_unique<FilesSpout>(std::move(backlog));
}

FileInfo require_root(const Options& options) {
  if (auto info = options.root.store->stat(options.root.path)) return *info;
  const bool is_pattern = options.root.path.find('*') != std::string::npos;
  fail(Error::Kind::not_found, "the source {} does not exist{}", options.root.url(),
       is_pattern ? ": name its directory, and give the pattern as 'match'" : "");
}

}  // namespace outfall::files
