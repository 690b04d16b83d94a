#include "engine/shuffle/receiver.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "engine/shuffle/packer.h"
#include "engine/shuffle/roster.h"
#include "outfall/log.h"

namespace outfall {
namespace {

constexpr Duration ask_every{200};
constexpr Duration trim_every = std::chrono::seconds(30);
// While it waits for other workers at the end, which may be waiting for what it has read since.
constexpr Duration commit_while_waiting{1000};

}  // namespace

Receiver::~Receiver() { trim(); }

void Receiver::open(SpoutContext& context) {
  context_ = &context;
  source_ = exchange_.shuffle().make_source(exchange_.channels(), this);
  reader_ = source_->make_task();
  reader_->open(context);
  next_trim_ = Clock::now() + trim_every;
}

void Receiver::rewind() {
  now_ = {};
  reader_->rewind();
}

void Receiver::committed(const Positions& positions) {
  reader_->committed(positions);
  for (const auto& [split, position] : positions) untrimmed_[split] = position;
}

Spout::Next Receiver::next() {
  if (Clock::now() >= next_trim_) trim();
  if (Clock::now() >= next_question_) ask_after_others();
  const Next next = reader_->next();
  return core().stage().coordinator.only_one_spout_reads() && drained() ? Next::done : next;
}

void Receiver::trim() {
  next_trim_ = Clock::now() + trim_every;
  if (untrimmed_.empty()) return;
  try {
    exchange_.shuffle().trim(untrimmed_);
    untrimmed_.clear();
  } catch (const Error& error) {
    log::warn_once(fmt::format("the shuffle keeps what has been read: {}", error.what()));
  }
}

void Receiver::ask_after_others() {
  if (now_.awaited.empty() && !now_.crossing) return;
  Run& run = core().stage().run;
  run.refresh();
  for (const std::string& other : std::exchange(now_.awaited, {})) {
    if (fence_if_silent(run, other)) now_.fenced.insert(other);
  }
  next_question_ = Clock::now() + ask_every;
}

std::size_t Receiver::hop_of(std::string_view channel) const {
  const std::vector<Channel>& channels = exchange_.channels();
  return std::ranges::find(channels, channel, &Channel::name) - channels.begin();
}

void Receiver::hold(std::string_view channel, const std::set<int>& partitions) {
  const std::size_t hop = hop_of(channel);
  std::vector<int> changed;
  std::ranges::set_symmetric_difference(now_.held[hop], partitions, std::back_inserter(changed));
  for (const int task : changed) core().outlet(hop).hold(task, partitions.contains(task));
  now_.held[hop] = partitions;
}

// A run commits its batches in order, and none after one that failed.
Mailbox::Fate Receiver::fate(std::string_view channel, std::string_view label) {
  const std::optional<Label> sender = Label::of(label);
  if (!sender) return Fate::dropped;
  Run& run = core().stage().run;
  if (sender->batch <= last_batch_sent(exchange_, hop_of(channel), run, sender->run)) return Fate::committed;
  if (now_.fenced.contains(sender->run)) return Fate::dropped;
  if (sender->run != run.id().run) {
    now_.awaited.insert(sender->run);
  } else if (now_.crossing) {
    core().stage().coordinator.request_commit(sender->batch, commit_while_waiting);
  }
  return Fate::open;
}

void Receiver::take(std::string_view channel, int partition, std::string_view message) try {
  const std::size_t hop = hop_of(channel);
  unpack(*exchange_.hops[hop].packer, message, [&](std::shared_ptr<Block> block, std::size_t bytes) {
    core().report().traffic[hop].received += static_cast<std::int64_t>(block->size());
    core().outlet(hop).send_to(partition, std::move(block), bytes);
  });
} catch (const Failure& failure) {
  fail(Error::Kind::failed, "a message in {}/{} is damaged: {}", channel, partition, failure.what());
}

// Hop by hop: commit all that feeds it, and wait until the workers have committed all that it then holds.
bool Receiver::drained() {
  Coordinator& coordinator = core().stage().coordinator;
  Run& run = core().stage().run;
  for (; now_.hop < exchange_.hops.size(); ++now_.hop) {
    if (!now_.last_batch) {
      if (coordinator.winding_down() && !context_->alone()) return true;  // The others read on.
      now_.last_batch = coordinator.close_hop();
    }
    if (coordinator.first_uncommitted() <= *now_.last_batch) return false;
    if (!now_.crossing) now_.crossing = std::make_unique<Crossing>(exchange_, now_.hop, run);
    if (!now_.crossing->is_over(run)) {
      commit_if_caught_up();
      return false;
    }
    if (const std::int64_t missing = now_.crossing->write_off_missing(run); missing > 0) {
      context_->report_failure(fmt::format(
          "{} has lost {} tuples on their way to '{}'; `outfall seek` can land their records again",
          exchange_.channels()[now_.hop].name, show_count(missing),
          exchange_.hops[now_.hop].bolt->info.component));
    }
    now_.last_batch.reset();
    now_.crossing.reset();
  }
  return true;
}

// No sooner, as a commit may end files.
void Receiver::commit_if_caught_up() {
  if (context_->settled()) return;
  const std::vector<Shuffle::End>& ends = now_.crossing->ends();
  bool others_behind = false;
  for (std::size_t partition = 0; partition < ends.size(); ++partition) {
    const Shuffle::End& end = ends[partition];
    if (context_->claim(end.split)->position().value_or(Position()).offset >= end.offset) continue;
    if (now_.held[now_.hop].contains(static_cast<int>(partition))) return;
    others_behind = true;
  }
  context_->request_commit(others_behind ? commit_while_waiting : Duration(0));
}

}  // namespace outfall
