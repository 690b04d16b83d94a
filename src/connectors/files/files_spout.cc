#include "connectors/files/files_spout.h"

#include <algorithm>
#include <deque>
#include <set>
#include <unordered_map>

#include "base/checksum.h"
#include "base/fail.h"
#include "base/text.h"
#include "connectors/files/file_reading.h"
#include "connectors/files/readiness.h"
#include "connectors/files/survey.h"
#include "connectors/files/take_away.h"
#include "outfall/log.h"

namespace outfall::files {
namespace {

using namespace std::chrono_literals;

// A fault may be cured without the file changing, as a permission is.
constexpr Duration retry_after = 5min;
// An open counts as this many bytes read, so that a call of `next` stays brief on small files too.
constexpr std::size_t cost_of_step = 2 << 10;

class FilesSpout final : public Spout {
 public:
  explicit FilesSpout(std::shared_ptr<Shared> shared)
      : shared_(std::move(shared)), options_(shared_->options) {}
  ~FilesSpout() override { stop_carrying(); }

  void open(SpoutContext& context) override {
    context_ = &context;
    polls_ = options_.watch && !context.draining();
    // A file that has landed may since have been rotated or taken away.
    if (!context.committed(options_.root.url())) require_root(options_);
  }

  Next next() override {
    if (carrying_ && !context_->settled()) return Next::idle;
    stop_carrying();
    if (reading_ || !jobs_.empty()) {
      work();
      return Next::more;
    }
    if (!must_scan_ && !polls_) return Next::done;
    if (shared_->carrying || (!must_scan_ && Clock::now() < next_poll_)) return Next::idle;
    scan();
    return Next::more;
  }

  void committed(const Positions& positions) override {
    for (const auto& [split, position] : positions) {
      const auto found = spent_.find(split);
      if (found != spent_.end() && found->second.position == position) {
        take_away_or_report(spent_.extract(found).mapped().file, position);
      }
    }
  }

  void rewind() override {
    stop_carrying();
    reading_.reset();
    jobs_.clear();
    advanced_.clear();
    spent_.clear();
    must_scan_ = true;
  }

 private:
  struct Job {
    ListedFile file;
    std::optional<Position> position;  // As the scan saw it.
    Stage goal;
    bool landed;  // All that is left is to take it away.
  };
  struct Spent {
    ListedFile file;
    Position position;
  };
  struct Fault {
    FileInfo file;
    Stage goal;
    Clock::time_point retry_at;
  };

  void scan() {
    context_->refresh();
    if (context_->settled()) advanced_.clear();
    Positions known = context_->committed();
    for (const std::string& split : advanced_) {
      if (const SplitPtr claimed = context_->claim(split); claimed->position())
        known[split] = *claimed->position();
    }
    Survey survey = take_survey(options_, known);
    for (const std::string& failure : survey.failures) report(failure);
    if (std::ranges::any_of(survey.files, [](const auto& each) { return !each.renamed_from.empty(); })) {
      must_scan_ = true;
      return record_renames(survey, known);
    }
    if (known.empty() && survey.files.empty() && !polls_) {
      log::warn_once(fmt::format("{} holds no file to land", options_.root.url()));
    }
    plan(survey);
    must_scan_ = false;
    next_poll_ = Clock::now() + options_.poll;
  }

  void record_renames(const Survey& survey, const Positions& known) {
    if (context_->info().count > 1) {
      if (shared_->carrying.exchange(true)) return;
      carrying_ = true;
    }
    for (std::string& split : carry_over(survey, known, *context_)) advanced_.insert(std::move(split));
    if (carrying_) context_->request_commit();
  }

  void stop_carrying() {
    if (std::exchange(carrying_, false)) shared_->carrying = false;
  }

  void plan(Survey& survey) {
    const TaskInfo& task = context_->info();
    std::uint64_t unready = 0;
    bytes_done_ = bytes_total_ = 0;
    for (SurveyedFile& each : survey.files) {
      ListedFile& file = each.file;
      if (static_cast<int>(hash64(file.info.id) % task.count) != task.index) continue;
      const Bookmark mark = Bookmark::of(each.position).value_or(Bookmark{});
      const Stage stage = same_version(mark.file, file.info) ? mark.stage : Stage::reading;
      const Stage goal = goal_of(options_, file, mark.renamed && mark.file.id == file.info.id);
      const bool landed = stage == Stage::spent && options_.takes_away && file.selected;
      if ((stage >= goal && !landed) || is_faulty(file, goal)) continue;
      if (!landed && !is_ready(options_, file)) {
        ++unready;
        continue;
      }
      bytes_total_ += file.info.size;
      jobs_.push_back({std::move(file), std::move(each.position), goal, landed});
    }
    if (unready > 0 && !polls_)
      log::info(fmt::format("files left because they are not ready: {}", show_count(unready)));
  }

  [[nodiscard]] bool is_faulty(const ListedFile& file, Stage goal) const {
    const auto found = faults_.find(file.url);
    if (found == faults_.end()) return false;
    const Fault& fault = found->second;
    return same_version(fault.file, file.info) && fault.goal == goal && Clock::now() < fault.retry_at;
  }

  void work() {
    for (std::size_t cost = 0; cost < Content::piece_size / 2 && (reading_ || !jobs_.empty());) {
      cost += cost_of_step;
      if (reading_) {
        cost += read_on();
      } else {
        start(std::move(jobs_.front()));
        jobs_.pop_front();
      }
    }
    if (!polls_) context_->report_progress(bytes_done_ + (reading_ ? reading_->progress() : 0), bytes_total_);
  }

  void start(Job job) {
    SplitPtr split = context_->claim(job.file.url);
    if (split->position() != job.position) {
      must_scan_ = true;
    } else if (!job.landed) {
      advanced_.insert(job.file.url);
      reading_.emplace(options_, std::move(job.file), std::move(split), job.goal);
      return;
    } else if (context_->committed(job.file.url) == job.position) {
      take_away_or_report(job.file, *job.position);
    } else {
      spent_[job.file.url] = {job.file, *job.position};
    }
    bytes_done_ += job.file.info.size;
  }

  std::size_t read_on() {
    const ListedFile& file = reading_->file();
    std::size_t size = 0;
    const auto fault = fault_of([&] { size = reading_->load(); });
    if (!fault) {
      reading_->emit(*context_);
      if (!reading_->finished()) return size;
      if (reading_->stage() == Stage::spent) spent_[file.url] = {file, *reading_->split()->position()};
      if (!polls_ && reading_->stage() == Stage::waiting) {
        log::info(fmt::format("the last line of {} waits for its line break", file.url));
      }
    } else if (fault->kind() == Error::Kind::not_found) {
      must_scan_ = true;
    } else {
      faults_[file.url] = {file.info, reading_->goal(), Clock::now() + retry_after};
      const std::string message = fmt::format("{} has not landed in full: {}", file.url, fault->what());
      if (is_compressed(options_, file) && may_be_written(options_, file)) {
        log::warn_once(message + "; it may still be arriving, and is tried again");
      } else {
        report(message);
      }
    }
    bytes_done_ += file.info.size;
    reading_.reset();
    return size;
  }

  void take_away_or_report(const ListedFile& file, const Position& end) {
    if (const auto fault = fault_of([&] { take_away(options_, file, end.offset); })) {
      report(fmt::format("{} has landed, but is still there: {}", file.url, fault->what()));
    }
  }

  void report(const std::string& message) {
    if (reported_.insert(message).second) context_->report_failure(message);
  }

  std::shared_ptr<Shared> shared_;
  const Options& options_;
  SpoutContext* context_ = nullptr;
  bool polls_ = false;
  bool must_scan_ = true;
  bool carrying_ = false;
  Clock::time_point next_poll_;

  std::deque<Job> jobs_;
  std::optional<FileReading> reading_;
  std::uint64_t bytes_done_ = 0;
  std::uint64_t bytes_total_ = 0;

  std::set<std::string> advanced_;                // Splits whose position may be ahead of the ledger's.
  std::unordered_map<std::string, Spent> spent_;  // To take away once that position is committed.
  std::unordered_map<std::string, Fault> faults_;
  std::set<std::string> reported_;
};

}  // namespace

std::unique_ptr<Spout> make_spout(std::shared_ptr<Shared> shared) {
  return std::make_unique<FilesSpout>(std::move(shared));
}

FileInfo require_root(const Options& options) {
  if (auto info = options.root.store->stat(options.root.path)) return *info;
  const bool is_pattern = options.root.path.find('*') != std::string::npos;
  fail(Error::Kind::not_found, "the source {} does not exist{}", options.root.url(),
       is_pattern ? ": name its directory, and give the pattern as 'match'" : "");
}

}  // namespace outfall::files
