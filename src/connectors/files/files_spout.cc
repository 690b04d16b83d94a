#include "connectors/files/files_spout.h"

#include <algorithm>

#include "base/fail.h"
#include "base/times.h"
#include "connectors/files/file_reading.h"
#include "connectors/files/readiness.h"
#include "connectors/files/remover.h"
#include "outfall/log.h"

namespace outfall::files {
namespace {

using namespace std::chrono_literals;
using Outcome = std::optional<Error>;

// A step counts as this many bytes read, so that a call of `next` stays brief on small files too.
constexpr std::size_t cost_of_step = 2 << 10;
constexpr Duration longest_call = 20ms;
// After a commit, which may be the last. What a remote store leaves undone by then waits for the next run.
constexpr Duration time_to_remove = 1s;
constexpr Duration longest_rest = 4s;
// Servers limit the connections of a client.
constexpr int most_remote_tasks = 8;

class FilesSpout final : public Spout {
 public:
  explicit FilesSpout(std::shared_ptr<Backlog> backlog)
      : backlog_(std::move(backlog)), options_(backlog_->options) {}

  ~FilesSpout() override {
    if (context_ == nullptr) return;
    rewind();
    if (Claims* claims = backlog_->claims()) claims->flush();
  }

  void open(SpoutContext& context) override {
    task_ = context.info().index;
    // A file that has landed may since have been rotated or taken away.
    if (task_ == 0 && !context.committed(options_.root.url())) require_root(options_);
    backlog_->join(context);
    context_ = &context;
    polls_ = options_.watch && !context.draining();
  }

  Next next() override {
    if (options_.is_remote() && task_ >= most_remote_tasks) return Next::done;
    if (Claims* claims = backlog_->claims()) claims->note_activity();
    if (unsettled_ && context_->settled()) backlog_->settled(task_);
    unsettled_ &= !context_->settled();
    remover_.work({});
    conclude_removals();
    const Next next = work() ? Next::more : rest_or_end();
    if (task_ == 0 && !polls_) {
      const std::uint64_t done = backlog_->bytes_done;
      context_->report_progress(done, std::max<std::uint64_t>(done, backlog_->bytes_total));
    }
    return next;
  }

  void committed(const Positions& positions) override {
    backlog_->committed(positions);
    for (const auto& [split, position] : positions) remover_.committed(split, position);
    remover_.work(time_to_remove);
    // A remote store's may move positions, which only `next` can do.
    if (!options_.is_remote()) conclude_removals();
  }

  void rewind() override {
    errand_.cancel();
    remover_.forget_all();
    reading_.reset();
    hand_.clear();
    bytes_counted_ = 0;
    if (std::exchange(scan_, nullptr)) backlog_->abandon_scan();
    backlog_->drop(task_);
  }

 private:
  // False if there was nothing to do.
  bool work() {
    const Clock::time_point deadline = Clock::now() + longest_call;
    for (cost_ = 0; cost_ < Content::piece_size / 2; cost_ += cost_of_step) {
      if (!errand_.pending() && !begin_step()) return cost_ > 0;
      const bool scans = scan_ != nullptr;
      if (errand_.pending() && (!errand_.finish(longest_call) || scans)) break;
      if (options_.is_remote() && Clock::now() > deadline) break;
    }
    return true;
  }

  bool begin_step() {
    if (reading_) {
      errand_.start([this] { loaded_ = reading_->load(); },
                    [this](const Outcome& fault) { after_load(fault); });
    } else if (!hand_.empty()) {
      begin_job();
    } else if (Clock::now() < rest_until_) {
      return false;
    } else if (hand_ = backlog_->take(task_); !hand_.empty()) {
      keep_claimed_jobs();
    } else if (scan_ = backlog_->begin_scan(*context_); scan_) {
      errand_.start([this] { scan_->survey = take_survey(options_, *scan_->known); },
                    [this](const Outcome& fault) { after_survey(fault); });
    } else {
      return false;
    }
    return true;
  }

  Next rest_or_end() {
    const Backlog::State state = backlog_->state();
    if (state == Backlog::State::working) return Next::idle;
    // Other workers wait for this commit, and so do a remote store's removals, which can take long.
    const bool stays = options_.claims || (options_.is_remote() && options_.takes_away);
    if (stays && std::exchange(wants_commit_, false)) context_->request_commit();
    return state == Backlog::State::waiting || (stays && state == Backlog::State::committing) ? Next::idle
                                                                                              : Next::done;
  }

  void after_survey(const Outcome& fault) {
    const std::unique_ptr<Backlog::Scan> scan = std::move(scan_);
    if (fault) {
      backlog_->abandon_scan();
      return wait_out(*fault);
    }
    rest_ = {};
    const Survey& survey = scan->survey;
    for (const std::string& failure : survey.failures) report(failure);
    if (!survey.renamed.empty() && record_renames(*scan)) return backlog_->abandon_scan();
    if (scan->known->all().empty() && survey.files.empty() && !polls_)
      log::warn_once(fmt::format("{} holds no file to land", options_.root.url()));
    backlog_->plan(*scan);
  }

  // False if that has to wait for another task.
  bool record_renames(const Backlog::Scan& scan) {
    const Positions changes = carry_over(scan.survey, *scan.known);
    if (!backlog_->are_free_for(task_, changes)) {
      context_->request_commit();
      return false;
    }
    std::vector<SplitPtr> splits;
    for (const auto& [name, position] : changes) {
      if (digest_of(splits.emplace_back(context_->claim(name))->position()) != scan.known->digest(name))
        return true;
    }
    for (const SplitPtr& split : splits) advance(split, changes.at(split->name()));
    return true;
  }

  void keep_claimed_jobs() {
    Claims* claims = backlog_->claims();
    if (claims == nullptr) return;
    std::vector<std::string> splits;
    splits.reserve(hand_.size());
    for (const Job& job : hand_) splits.push_back(job.file.url);
    bool any = false;
    for (const bool won : claims->take(splits)) {
      any |= won;
      if (won) {
        hand_.push_back(std::move(hand_.front()));
        hand_.pop_front();
      } else {
        backlog_->scan_again_later();
        end_job();
      }
    }
    // The last owner may have only just committed it.
    if (any) context_->refresh();
  }

  void begin_job() {
    split_ = context_->claim(job().file.url);
    if (digest_of(split_->position()) != job().position) {
      backlog_->scan_soon();
      end_job();
    } else if (options_.is_remote()) {
      errand_.start([this] { finding_ = inspect(options_, job()); },
                    [this](const Outcome& fault) { after_inspection(fault); });
    } else {
      use_file();
    }
  }

  void after_inspection(const Outcome& fault) {
    if (fault) return fail_job(*fault);
    if (finding_ == Finding::ready) return use_file();
    if (finding_ == Finding::unfinished)
      backlog_->tell_planner([&](Planner& planner) { planner.note_unfinished(job().file); });
    if (finding_ != Finding::too_young) {
      backlog_->scan_again_later();
    } else if (!polls_) {
      log::info(fmt::format("{} is left because it is not ready", job().file.url));
    }
    end_job();
  }

  void use_file() {
    if (!job().reads) return review();
    // With no id to tell them apart, a changed file whose name was spent is the next one of that name.
    if (const auto mark = options_.is_remote() ? Bookmark::of(split_->position()) : std::nullopt) {
      if (mark->stage == Stage::spent) advance(split_, {});
    }
    reading_.emplace(options_, job().file, split_, job().goal);
  }

  void review() {
    const Bookmark before = *Bookmark::of(split_->position());
    Bookmark mark = before;
    const bool is_same = same_version(mark.file, job().file.info);
    if (is_same) {
      mark.stage = std::max(mark.stage, job().goal);
    } else {
      mark.file.modified_ms = 0;  // So that surveys see the change, which the listing hides.
      backlog_->scan_soon();
    }
    const bool is_old_doubt =
        mark.stage != Stage::spent && Duration(now_ms() - split_->position()->time_ms) > 1min;
    if (!is_same || mark.stage != before.stage || is_old_doubt) advance(split_, mark.position(now_ms()));
    if (is_same && mark.stage == Stage::spent && options_.takes_away && job().file.selected)
      remove_once_committed();
    end_job();
  }

  void after_load(const Outcome& fault) {
    if (fault) return fail_job(*fault);
    rest_ = {};
    cost_ += loaded_;
    const Digest before = digest_of(split_->position());
    reading_->emit(*context_);
    if (digest_of(split_->position()) != before) note_advance(*split_);
    count_bytes(reading_->progress());
    if (!reading_->finished()) return;
    if (reading_->stage() == Stage::spent) {
      remove_once_committed();
    } else if (reading_->stage() < job().last_goal) {
      backlog_->scan_again_later();
    } else if (!polls_ && reading_->stage() == Stage::waiting) {
      log::info(fmt::format("the last line of {} waits for its line break", job().file.url));
    }
    count_bytes(job().file.info.size);
    end_job();
  }

  void fail_job(const Error& fault) {
    const ListedFile& file = job().file;
    const std::string message = fmt::format("{} has not landed in full: {}", file.url, fault.what());
    if (fault.kind() == Error::Kind::unavailable) {
      backlog_->scan_soon();
      wait_out(fault);
      while (hand_.size() > 1) end_job();
    } else if (fault.kind() == Error::Kind::not_found &&
               !(options_.is_remote() &&
                 backlog_->tell_planner([&](Planner& planner) { return planner.note_missing(file); }))) {
      backlog_->scan_soon();
    } else if (is_compressed(options_, file) && may_be_uploading(options_, file)) {
      backlog_->tell_planner([&](Planner& planner) { planner.note_unfinished(file); });
      backlog_->scan_again_later();
    } else {
      backlog_->tell_planner([&](Planner& planner) { planner.note_fault(job()); });
      count_bytes(file.info.size);
      if (is_compressed(options_, file) && may_be_written(options_, file)) {
        log::warn_once(message + "; it may still be arriving, and is tried again");
      } else {
        report(message);
      }
    }
    end_job();
  }

  // The engine would drop all that is uncommitted, which a server that keeps failing could repeat for ever.
  void wait_out(const Error& fault) {
    if (fault.kind() != Error::Kind::unavailable || !options_.is_remote()) throw fault;
    context_->report_error(fmt::format("{}; waiting", fault.what()));
    rest_ = std::clamp<Duration>(2 * rest_, 250ms, longest_rest);
    rest_until_ = Clock::now() + rest_;
  }

  Job& job() { return hand_.front(); }

  void end_job() {
    reading_.reset();
    bytes_counted_ = 0;
    backlog_->put_down(job());
    hand_.pop_front();
  }

  void count_bytes(std::uint64_t of_file) {
    if (of_file > bytes_counted_) backlog_->bytes_done += of_file - std::exchange(bytes_counted_, of_file);
  }

  void advance(const SplitPtr& split, Position to) {
    context_->advance(split, std::move(to));
    note_advance(*split);
  }

  void note_advance(const Split& split) {
    backlog_->advanced(task_, split.name(), *split.position());
    unsettled_ = wants_commit_ = true;
  }

  void remove_once_committed() {
    const std::string& name = split_->name();
    const Position& end = *split_->position();
    backlog_->keep(name);
    remover_.add(job(), end);
    if (context_->committed(name) == end) remover_.committed(name, end);
  }

  void conclude_removals() {
    for (const Remover::Removal& removal : remover_.take_results()) {
      const std::string& name = removal.job.file.url;
      if (removal.fault) {
        report(fmt::format("{} has landed, but is still there: {}", name, removal.fault->what()));
        backlog_->tell_planner([&](Planner& planner) { planner.note_fault(removal.job); });
      }
      // The file that stays must not be taken for the next one of its name.
      if (!removal.gone && options_.is_remote()) {
        if (const SplitPtr split = context_->claim(name); split->position() == removal.end) {
          Bookmark mark = *Bookmark::of(removal.end);
          mark.stage = Stage::done;
          advance(split, mark.position(removal.end.time_ms));
          backlog_->scan_again_later();
        }
      }
      backlog_->let_go(name);
    }
  }

  void report(const std::string& message) {
    if (backlog_->is_news(message)) context_->report_failure(message);
  }

  std::shared_ptr<Backlog> backlog_;
  const Options& options_;
  SpoutContext* context_ = nullptr;
  int task_ = 0;
  bool polls_ = false;
  bool unsettled_ = false;
  bool wants_commit_ = false;
  std::size_t cost_ = 0;
  Duration rest_{};
  Clock::time_point rest_until_;

  std::deque<Job> hand_;  // The first is the one at hand.
  SplitPtr split_;
  std::uint64_t bytes_counted_ = 0;
  // The errand's own, while it is pending.
  std::unique_ptr<Backlog::Scan> scan_;
  std::optional<FileReading> reading_;
  std::size_t loaded_ = 0;
  Finding finding_ = Finding::ready;

  Remover remover_{options_};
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
