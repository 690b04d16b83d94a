#include "ledger/ledger.h"

#include <thread>

#include "base/fail.h"
#include "base/pool.h"
#include "base/times.h"
#include "ledger/bundle.h"
#include "ledger/json.h"
#include "ledger/segment.h"

namespace outfall {
namespace {

constexpr std::size_t largest_digest = 1 << 20;
constexpr Duration longest_rest{5000};

void load_segment(const Layout& layout, SegmentLabel& label) {
  const std::string path = layout.segment(label.first, label.last);
  try {
    label.contents = std::make_shared<Segment>(
        [&](const Segment::Append& append) { read_pieces(*layout.store().open(path, 0), append); });
    if (label.contents->checksum() != label.crc32c) throw Failure("its checksum is wrong");
  } catch (const Failure& failure) {
    fail(Error::Kind::failed, "{} is damaged ({}); restore it from a backup", layout.store().url(path),
         failure.what());
  }
}

// Writers that keep meeting at the same number spread out.
void back_off(int losses) {
  constexpr int free_losses = 2;
  constexpr int most_doublings = 7;
  if (losses <= free_losses) return;
  std::this_thread::sleep_for(random_duration(Duration(4 << std::min(losses - free_losses, most_doublings))));
}

}  // namespace

bool Ledger::load_latest() {
  const std::lock_guard lock(store_mutex_);
  const auto listed = layout_.numbers(layout_.entries());
  if (const auto snapshots = layout_.numbers(layout_.snapshots()); !snapshots.empty()) {
    LedgerState loaded = load<LedgerState>(layout_.store(), layout_.snapshot(snapshots.back()));
    for (SegmentLabel& label : loaded.segments) load_segment(layout_, label);
    const std::lock_guard state_lock(state_mutex_);
    state_ = std::move(loaded);
    last_snapshot_ = state_.number;
  }
  if (!listed.empty() && listed.back() > state_.number + digest_interval) read_side_by_side(listed.back());
  read_to_end(nullptr, false);
  return listed.empty() || listed.back() <= state_.number;
}

void Ledger::read_side_by_side(std::uint64_t last) {
  Store& store = layout_.store();
  read_bundles(store, list_bundles(store, layout_.recent()), state_.number + 1, UINT64_MAX,
               [&](std::string_view text, const std::string& url) { take_next(text, url); });
  while (state_.number < last) {
    const std::uint64_t first = state_.number + 1;
    std::vector<std::optional<std::string>> texts(std::min<std::uint64_t>(read_ahead, last + 1 - first));
    for_each_index(texts.size(), read_ahead, [&](std::size_t at) {
      unless(Error::Kind::not_found, [&] { texts[at] = read_file(store, layout_.entry(first + at)); });
    });
    for (const auto& text : texts) {
      if (!text) return;
      take_next(*text, store.url(layout_.entry(state_.number + 1)));
    }
  }
}

Entry Ledger::take_next(std::string_view text, const std::string& url) {
  auto entry = decode<Entry>(text, url);
  if (const Range* range = state_.find_conflict(entry)) {
    fail(Error::Kind::failed,
         "{} does not follow on from the entries before it for {}; the ledger is damaged", url, range->split);
  }
  apply(entry, text);
  return entry;
}

std::uint64_t Ledger::tail_length(std::uint64_t usual) {
  const std::uint64_t number = look([](const LedgerState& state) { return state.number; });
  if (number > last_snapshot_ + usual) {
    if (const auto snapshots = layout_.numbers(layout_.snapshots()); !snapshots.empty())
      last_snapshot_ = snapshots.back();
  }
  return number - std::min<std::uint64_t>(number, last_snapshot_);
}

void Ledger::catch_up() {
  const std::lock_guard lock(store_mutex_);
  read_to_end(nullptr, crowded_);
}

void Ledger::follow() {
  if (appended_.exchange(false) && crowded_) return;
  // Its holder reads to the end anyway, and a heartbeat must not wait behind a contended commit.
  if (const std::unique_lock lock(store_mutex_, std::try_to_lock); lock) read_to_end(nullptr, crowded_);
}

std::optional<std::uint64_t> Ledger::read_to_end(const Entry* wanted, bool digests_first) {
  Store& store = layout_.store();
  std::optional<std::uint64_t> met;
  const LineVisitor take = [&](std::string_view text, const std::string& url) {
    const Entry entry = take_next(text, url);
    if (wanted != nullptr && entry.run == wanted->run && entry.serial == wanted->serial) {
      met = state_.number;
      return;
    }
    for (const Range& range : entry.ranges) {
      const auto watcher = watchers_.find(range.source);
      if (watcher != watchers_.end() && watcher->second(range.split, range.to)) clashed_ = true;
    }
  };
  Clock::time_point since = Clock::now();
  for (std::uint64_t singly = 0;; ++singly) {
    // Again and again, or a slow reader might never catch up with the writers.
    if (singly % digest_interval == 0 && (singly > 0 || digests_first)) {
      // Writers that all chase the end, entry by entry, slow the store until none can reach it.
      if (crowded_ && singly > digest_interval) {
        const Duration chased = std::chrono::floor<Duration>(Clock::now() - since);
        std::this_thread::sleep_for(random_duration(std::min(longest_rest, 8 * chased)));
        since = Clock::now();
      }
      const std::vector<Bundle> digests = list_bundles(store, layout_.recent());
      crowded_ = !digests.empty();
      read_bundles(store, digests, state_.number + 1, UINT64_MAX, take);
    }
    const std::string path = layout_.entry(state_.number + 1);
    std::string text;
    if (!unless(Error::Kind::not_found, [&] { text = read_file(store, path); })) return met;
    take(text, store.url(path));
  }
}

void Ledger::apply(const Entry& entry, std::string_view text) {
  {
    const std::lock_guard lock(state_mutex_);
    state_.apply(entry);
  }
  latest_size_ += latest_.emplace_back(text).size();
  for (; latest_size_ > largest_digest; latest_.pop_front()) latest_size_ -= latest_.front().size();
}

void Ledger::watch(const std::string& source, SpoutContext::Clash clashes) {
  const std::lock_guard lock(store_mutex_);
  watchers_[source] = std::move(clashes);
}

std::optional<std::uint64_t> Ledger::append(const Entry& entry, std::string_view text,
                                            const std::string& written) {
  constexpr int most_fruitless_tries = 3;
  const std::lock_guard lock(store_mutex_);
  if (crowded_) read_to_end(nullptr, true);
  const auto is_valid = [&] {
    return (!clashed_ || entry.kind != Entry::Kind::commit) && state_.find_conflict(entry) == nullptr;
  };
  for (int losses = 0, fruitless = 0; is_valid();) {
    const std::uint64_t number = state_.number + 1;
    try {
      layout_.store().rename(written, layout_.entry(number));
    } catch (const Error&) {
      back_off(++losses);
      // Whatever the error says, an earlier try whose reply was lost may have succeeded: look.
      if (const auto ours = read_to_end(&entry, false)) return ours;
      if (state_.number < number && ++fruitless == most_fruitless_tries) throw;
      continue;
    }
    apply(entry, text);
    note_append();
    return number;
  }
  return {};
}

// The others are likely to be as far behind as this writer was, so a digest reaches a little further back.
void Ledger::note_append() {
  appended_ = true;
  const std::uint64_t number = state_.number;
  const std::uint64_t before = std::exchange(last_append_, number);
  if (before == 0 || number - before < digest_interval || number % digest_interval != 0) return;
  const std::uint64_t count = std::min<std::uint64_t>((number - before) * 3 / 2, latest_.size());
  if (count < digest_interval) return;
  digest_ = {layout_.digest(number + 1 - count, number)};
  for (std::size_t at = latest_.size() - count; at < latest_.size(); ++at) digest_->lines += latest_[at];
}

std::optional<Ledger::Digest> Ledger::take_digest() {
  const std::lock_guard lock(store_mutex_);
  return std::exchange(digest_, {});
}

LedgerState Ledger::snapshot(const std::function<std::set<std::string>()>& list_runs) {
  LedgerState taken = look([](const LedgerState& state) { return state; });
  const std::set<std::string> present = list_runs();
  const std::scoped_lock lock(store_mutex_, state_mutex_);
  std::vector<std::string> gone;
  for (const auto& [run, outputs] : taken.unfinished) {
    if (!present.contains(run)) gone.push_back(run);
  }
  for (LedgerState* state : {&taken, &state_}) {
    for (const std::string& run : gone) state->forget_run(run);
    state->forget_silent_splits();
  }
  return taken;
}

}  // namespace outfall
