#include "connectors/files/backlog.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "connectors/files/readiness.h"
#include "connectors/files/remote_identity.h"
#include "outfall/log.h"

namespace outfall::files {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t most_bytes_at_once = 256 << 10;
// Without `watch`: the pause between surveys, and for how long uploads are waited for.
constexpr Duration look_again_after = 500ms;
constexpr Duration patience = 2 * abandoned_after;
constexpr Duration report_every = 500ms;
constexpr std::size_t most_reported = 1000;

std::string likeness_of(const FileInfo& file) {
  return file.id.empty() ? fmt::format("{} {}", file.size, listed_time(file)) : file.id;
}

}  // namespace

void Backlog::join(const SpoutContext& context) {
  const std::lock_guard lock(mutex_);
  polls_ = options.watch && !context.draining();
  if (claims_ || shares_) return;
  const std::string& component = context.info().component;
  if (options.claims) {
    claims_ = std::make_unique<Claims>(*options.claims, context.ledger_key() + ':' + component);
  } else {
    shares_ = std::make_unique<Shares>(options, component, polls_);
  }
}

void Backlog::keep_in_touch(SpoutContext& context) {
  if (shares_ && shares_->look(context, [this] { return standing(); })) {
    context.refresh();  // Their last owners have committed.
    const std::lock_guard lock(mutex_);
    scan_soon_ |= scan_later_;
  }
  if (const Clock::time_point now = Clock::now(); context.info().index == 0 && now >= next_report_) {
    next_report_ = now + report_every;
    context.report_splits(held_splits());
  }
}

Shares::Standing Backlog::standing() const {
  const std::lock_guard lock(mutex_);
  return {std::ranges::all_of(holds_, [&](const auto& hold) { return owns(hold.first); }),
          !polls_ && !scanning_ && !scan_soon_ && !awaits_uploads_ && jobs_.empty() && holds_.empty()};
}

// Those in hand come first.
std::vector<std::string> Backlog::held_splits() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> splits;
  for (const bool in_hand : {true, false}) {
    for (const auto& [split, hold] : holds_) {
      if (hold.in_hand == in_hand && splits.size() < most_reported) splits.push_back(split);
    }
  }
  return splits;
}

void Backlog::leave_if_done(SpoutContext& context) {
  if (const std::lock_guard lock(mutex_); finished_tasks_.empty() || !holds_.empty()) return;
  if (context.info().index == 0) context.report_splits({});
  if (shares_) shares_->leave(context);
}

bool Backlog::clashes_with(const std::string& split, const Position& position) {
  if (!split.starts_with(options.root.store->url("/"))) return false;
  const std::lock_guard lock(mutex_);
  return rivals_.note_foreign(split, position, surveys_);
}

Backlog::State Backlog::state_for(int task) {
  const std::lock_guard lock(mutex_);
  if (polls_ || scanning_ || scan_soon_ || in_hand_ > 0 || !jobs_.empty()) return State::working;
  if (scan_later_ || (waits_for_commit() && !holds_.empty())) return State::waiting;
  finished_tasks_.insert(task);
  return State::finished;
}

std::unique_ptr<Backlog::Scan> Backlog::begin_scan(SpoutContext& context) {
  std::unique_lock lock(mutex_);
  const bool is_due = scan_soon_ || ((polls_ || scan_later_) && Clock::now() >= next_scan_);
  if (scanning_ || !jobs_.empty() || !is_due) return nullptr;
  scanning_ = true;
  scan_soon_ = scan_later_ = false;
  auto scan = std::make_unique<Scan>();
  Positions uncommitted;
  for (const auto& [split, hold] : holds_) {
    if (hold.uncommitted) uncommitted.emplace(split, *hold.uncommitted);
    if (hold.in_hand || hold.kept) scan->busy_splits.insert(split);
    if (hold.in_hand) scan->busy_files.insert(hold.likeness);
  }
  lock.unlock();
  try {
    context.refresh();
    lock.lock();
    std::uint64_t oldest = ++surveys_;
    for (const auto& [split, hold] : holds_) oldest = hold.in_hand ? std::min(oldest, hold.survey) : oldest;
    rivals_.forget_foreign_before(oldest);
    lock.unlock();
    scan->known = std::make_unique<KnownFiles>(options.root, context.walk_committed(), uncommitted);
  } catch (...) {
    abandon_scan();
    throw;
  }
  scan->started = Clock::now();
  return scan;
}

void Backlog::plan(Scan& scan) {
  ListedFiles& files = scan.survey.files;
  // Their splits still hold positions that belong to other names.
  for (const RenamedFile& renamed : scan.survey.renamed) scan.busy_splits.insert(renamed.from);
  std::erase_if(files, [&](const ListedFile& file) { return scan.busy_splits.contains(file.url); });

  const std::lock_guard lock(mutex_);
  Plan plan = planner_.plan(files, *scan.known, scan.started);
  const Clock::time_point now = Clock::now();
  if (plan.arriving > 0 && !patient_until_) {
    patient_until_ = now + patience;
    if (!polls_)
      log::info(
          fmt::format("waiting to be sure that files are whole: {}; `ready: {{age: 0s}}` vouches for them",
                      show_count(plan.arriving)));
  }
  awaits_uploads_ = plan.arriving > 0 && now < *patient_until_;
  scan_later_ |= !scan.survey.renamed.empty() || awaits_uploads_;
  std::uint64_t bytes = 0;
  for (; !plan.jobs.empty(); plan.jobs.pop_front()) {
    Job& job = plan.jobs.front();
    // It may have been renamed since a task opened it.
    const bool is_busy = !scan.busy_files.empty() && scan.busy_files.contains(likeness_of(job.file.info));
    if (is_busy || !owns(job.file.url)) {
      scan_later_ = true;
      continue;
    }
    if (job.reads) bytes += job.file.info.size;
    if (const auto hold = holds_.find(job.file.url); hold == holds_.end()) {
      jobs_.push_back(std::move(job));
    } else if (const int task = hold->second.task; !finished_tasks_.contains(task)) {
      hand_over(task, std::move(job), own_jobs_[task]);
    }
  }
  bytes_total = bytes_done + bytes;
  if (!polls_ && !scan_later_) tell_what_is_left(plan);
  scanning_ = false;
  const auto took = std::chrono::duration_cast<Duration>(now - scan.started);
  next_scan_ = now + (polls_ ? options.poll : std::max(look_again_after, took));
}

void Backlog::tell_what_is_left(const Plan& plan) const {
  if (plan.unready > 0)
    log::info(fmt::format("files left because they are not ready: {}", show_count(plan.unready)));
  if (plan.arriving > 0)
    log::warn(fmt::format("files left because they are still being written: {}", show_count(plan.arriving)));
}

void Backlog::abandon_scan() {
  const std::lock_guard lock(mutex_);
  scanning_ = false;
  scan_soon_ = true;
}

// Only along with letting the file go, since a survey passes over those in hand.
void Backlog::schedule(Rescan rescan) {
  scan_soon_ |= rescan == Rescan::soon;
  scan_later_ |= rescan == Rescan::later;
}

std::deque<Job> Backlog::take(int task, std::size_t most) {
  const std::lock_guard lock(mutex_);
  std::deque<Job> hand;
  std::uint64_t bytes = 0;
  for (; !jobs_.empty() && hand.size() < most; jobs_.pop_front()) {
    if (!owns(jobs_.front().file.url)) {
      scan_later_ = true;
      continue;
    }
    bytes += jobs_.front().file.info.size;
    if (!hand.empty() && bytes > most_bytes_at_once) break;
    hand_over(task, std::move(jobs_.front()), hand);
  }
  if (auto own = own_jobs_.extract(task)) std::ranges::move(own.mapped(), std::back_inserter(hand));
  return hand;
}

void Backlog::hand_over(int task, Job job, std::deque<Job>& hand) {
  Hold& hold = holds_[job.file.url];
  hold.task = task;
  hold.in_hand = true;
  hold.survey = surveys_;
  hold.likeness = likeness_of(job.file.info);
  ++in_hand_;
  hand.push_back(std::move(job));
}

void Backlog::put_down(const Job& job, Rescan rescan) {
  const std::lock_guard lock(mutex_);
  const auto hold = holds_.find(job.file.url);
  hold->second.in_hand = false;
  --in_hand_;
  schedule(rescan);
  end_if_free(hold);
}

bool Backlog::are_free_for(int task, const Positions& splits) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(splits, [&](const auto& each) {
    const auto hold = holds_.find(each.first);
    return hold == holds_.end() || (hold->second.task == task && !hold->second.in_hand && !hold->second.kept);
  });
}

// Every worker sees them, and only one can commit them.
bool Backlog::should_carry_over(const Positions& splits) const {
  const std::lock_guard lock(mutex_);
  return owns(splits.begin()->first) ||
         std::ranges::any_of(splits, [&](const auto& each) { return holds_.contains(each.first); });
}

void Backlog::advanced(int task, const std::string& split, const Position& position) {
  const std::lock_guard lock(mutex_);
  Hold& hold = holds_[split];
  hold.task = task;
  hold.uncommitted = position;
  if (rivals_.note_own(split, position, hold.in_hand ? hold.survey : surveys_))
    fail(Error::Kind::superseded, "another worker may have landed {} under another name", split);
}

void Backlog::committed(const Positions& positions) {
  const std::lock_guard lock(mutex_);
  for (const auto& [split, position] : positions) {
    const auto hold = holds_.find(split);
    if (hold == holds_.end() || hold->second.uncommitted != position) continue;
    hold->second.uncommitted.reset();
    end_if_free(hold);
  }
}

void Backlog::settled(int task) {
  const std::lock_guard lock(mutex_);
  for (auto hold = holds_.begin(); hold != holds_.end(); hold = end_if_free(hold)) {
    if (hold->second.task == task) hold->second.uncommitted.reset();
  }
}

void Backlog::keep(const std::string& split) {
  const std::lock_guard lock(mutex_);
  holds_.at(split).kept = true;
}

void Backlog::let_go(const std::string& split, Rescan rescan) {
  const std::lock_guard lock(mutex_);
  const auto hold = holds_.find(split);
  hold->second.kept = false;
  schedule(rescan);
  end_if_free(hold);
}

void Backlog::drop(int task) {
  if (shares_) shares_->start_over();
  const std::lock_guard lock(mutex_);
  for (auto hold = holds_.begin(); hold != holds_.end(); hold = end_if_free(hold)) {
    if (hold->second.task != task) continue;
    if (hold->second.in_hand) --in_hand_;
    hold->second = {};
  }
  own_jobs_.erase(task);
  finished_tasks_.erase(task);
  jobs_.clear();
  scan_soon_ = true;
}

// Returns the next.
Backlog::Holds::iterator Backlog::end_if_free(Holds::iterator hold) {
  if (!hold->second.uncommitted) rivals_.forget_own(hold->first);
  if (hold->second.in_hand || hold->second.kept || hold->second.uncommitted) return std::next(hold);
  if (claims_) claims_->release(hold->first);
  return holds_.erase(hold);
}

void Backlog::note_fault(const Job& job) {
  const std::lock_guard lock(mutex_);
  planner_.note_fault(job);
}

bool Backlog::note_missing(const ListedFile& file) {
  const std::lock_guard lock(mutex_);
  return planner_.note_missing(file);
}

void Backlog::note_unfinished(const ListedFile& file) {
  const std::lock_guard lock(mutex_);
  planner_.note_unfinished(file);
}

bool Backlog::is_news(const std::string& failure) {
  const std::lock_guard lock(mutex_);
  return failures_.insert(failure).second;
}

}  // namespace outfall::files
