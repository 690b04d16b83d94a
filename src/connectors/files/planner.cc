#include "connectors/files/planner.h"

#include "connectors/files/readiness.h"
#include "connectors/files/remote_identity.h"

namespace outfall::files {
namespace {

using namespace std::chrono_literals;

// A fault may be cured without the file changing, as a permission is.
constexpr Duration retry_after = 5min;
// A listing may hide a change of a file that was read a moment ago. So few are cheap to ask about at the
// start, and the rest are asked about once, when their minute is over.
constexpr std::size_t few_doubts = 20;

FileInfo as_listed(FileInfo info) {
  info.modified_ms = listed_time(info);
  return info;
}

}  // namespace

Plan Planner::plan(ListedFiles& files, const KnownFiles& known, Clock::time_point asked) {
  Plan plan;
  std::vector<Job> doubts;
  uploads_.begin(asked);
  const auto earlier_copies = std::exchange(copies_, {});
  for (; !files.empty(); files.pop_front()) {
    ListedFile& file = files.front();
    if (file.may_be_copying) {
      const auto seen = earlier_copies.find(file.url);
      const Clock::time_point since = copies_[file.url] = seen == earlier_copies.end() ? asked : seen->second;
      // Two logs may also just begin alike.
      if (asked < since + abandoned_after) {
        ++plan.arriving;
        continue;
      }
    }
    consider(file, known, plan, doubts);
  }
  if (std::exchange(first_, false) && doubts.size() <= few_doubts)
    std::ranges::move(doubts, std::back_inserter(plan.jobs));
  if (plan.jobs.empty()) missing_.clear();
  return plan;
}

void Planner::consider(ListedFile& file, const KnownFiles& known, Plan& plan, std::vector<Job>& doubts) {
  const KnownFile* mark = known.at(file.url);
  const Stage stage = mark && same_version(mark->file, file.info) ? mark->stage : Stage::reading;
  const bool is_finished = stage >= (options_.takes_away && file.selected ? Stage::spent : Stage::done);
  const bool worth_a_look = !is_finished && options_.is_remote() && uploads_.observe(options_, file);
  const Stage last_goal = goal_of(options_, file, mark && mark->renamed && mark->file.id == file.info.id);
  const Digest position = known.digest(file.url);
  Job job{std::move(file), position, last_goal, last_goal};

  if (stage >= last_goal) {
    job.reads = false;
    job.goal = job.last_goal = stage;
    if (is_faulty(job)) return;
    if (stage == Stage::spent && options_.takes_away && job.file.selected) {
      plan.jobs.push_back(std::move(job));
    } else if (may_hide_a_change(job.file.info, *mark)) {
      if (is_past_its_minute(mark->read_ms)) {
        plan.jobs.push_back(std::move(job));
      } else if (first_ && doubts.size() <= few_doubts) {
        doubts.push_back(std::move(job));
      }
    }
    return;
  }
  if (may_be_uploading(options_, job.file)) {
    job.goal = Stage::waiting;
    if (stage >= job.goal || !worth_a_look) {
      ++plan.arriving;
      return;
    }
  }
  if (is_faulty(job)) return;
  job.reads = !options_.is_remote() || stage < Stage::done;
  if (is_ready(options_, job.file)) {
    plan.jobs.push_back(std::move(job));
  } else {
    ++plan.unready;
  }
}

void Planner::note_fault(const Job& job) {
  faults_[job.file.url] = {as_listed(job.file.info), job.last_goal, Clock::now() + retry_after};
}

bool Planner::note_missing(const ListedFile& file) {
  const FileInfo listed = as_listed(file.info);
  return same_version(std::exchange(missing_[file.url], listed), listed);
}

bool Planner::is_faulty(const Job& job) const {
  const auto found = faults_.find(job.file.url);
  if (found == faults_.end()) return false;
  const Fault& fault = found->second;
  return same_version(fault.file, as_listed(job.file.info)) && fault.goal == job.last_goal &&
         Clock::now() < fault.retry_at;
}

}  // namespace outfall::files
