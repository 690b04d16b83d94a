#include <deque>
#include <map>

#include "base/fail.h"
#include "base/host.h"
#include "base/text.h"
#include "base/times.h"
#include "components/user_bolt.h"

namespace outfall {
namespace {

// A call that takes longer than this is waiting for something, so its tuples are not kept for the next.
constexpr std::chrono::microseconds quick_call{50};

bool is_slow(Clock::time_point& since) {
  const Clock::time_point now = Clock::now();
  return now - std::exchange(since, now) > quick_call;
}

// Message ids ride on a split of the task's own, which counts them. So the ledger says for certain which
// of them were committed, even when the reply to a commit is lost.
class UserSpout final : public Spout, public SpoutCollector {
 public:
  UserSpout(std::unique_ptr<RichSpout> spout, const Routing& routing)
      : routing_(routing), spout_(std::move(spout)) {}
  ~UserSpout() override {
    if (!opened_) return;
    call_at_end(component_, [&] { fail_pending(); });
    call_at_end(component_, [&] { spout_->close(); });
  }

  void open(SpoutContext& context) override {
    context_ = &context;
    component_ = context.info().component;
    claim_counter("ids " + take_seat(context.ledger_key() + component_, seat_));
    spout_->open(context);
    opened_ = true;
  }

  Next next() override {
    if (ended_batch_ == context_->batch()) return Next::idle;
    const std::size_t limit = context_->info().max_pending;
    const std::uint64_t before = emitted_;
    time_ms_ = now_ms();
    full_ = false;
    bool idle = false;
    // The clock is read less and less often while the calls are quick.
    Clock::time_point checked = Clock::now();
    for (std::size_t calls = 1; !finished_ && !full_ && !idle && ended_batch_ != context_->batch(); ++calls) {
      const std::uint64_t known = emitted_ + moves_;
      if (pending_.size() < limit) spout_->next(*this);
      idle = emitted_ + moves_ == known;
      if ((calls & (calls - 1)) == 0 && is_slow(checked)) break;
    }
    settle_positions(emitted_ != before);
    // Asked for early, so that the acks come before the spout has to wait for them.
    if (2 * pending_.size() >= limit && requested_for_ != context_->batch() &&
        last_id_batch_ == context_->batch()) {
      requested_for_ = context_->batch();
      context_->request_commit();
    }
    return finished_ ? Next::done : idle && emitted_ == before ? Next::idle : Next::more;
  }

  void committed(const Positions& positions) override {
    if (const auto ours = positions.find(counter_->name()); ours != positions.end())
      ack_up_to(ours->second.offset);
  }

  void rewind() override {
    claim_counter(counter_->name());
    fail_pending();
    splits_.clear();
    current_ = nullptr;
    finished_ = false;
    ended_batch_ = requested_for_ = 0;
    spout_->rewind();
  }

  void send(const To& to, std::span<const Value> values) override {
    Block& block = context_->output(routing_.check(to, values.size()));
    const Origin* origin = nullptr;
    if (current_ != nullptr) {
      block.hold(current_->split);
      origin = block.keep(Origin{current_->split.get(), current_->read_at, time_ms_});
    }
    add_tuple(block, origin, values, to.task);
    full_ = full_ || block.full();
    ++emitted_;
  }

  void send_with_id(MessageId id, const To& to, std::span<const Value> values) override {
    send(to, values);
    pending_.push_back(id);
    last_id_batch_ = context_->batch();
  }

  std::int64_t position(std::string_view split) override {
    current_ = &find(split);
    return current_->read_at = current_->offset;
  }

  void advance(std::string_view split, std::int64_t position) override {
    Place& place = find(split);
    if (place.offset == position) return;
    place.offset = position;
    if (!std::exchange(place.moved, true)) moved_.push_back(&place);
    ++moves_;
  }

  void end_batch() override {
    ended_batch_ = context_->batch();
    context_->request_commit();
  }

  void finish() override { finished_ = true; }

 private:
  struct Place {
    SplitPtr split;
    std::int64_t offset = 0;
    std::int64_t read_at = 0;
    bool moved = false;
  };

  void claim_counter(const std::string& name) {
    counter_ = context_->claim(name);
    const Position position = counter_->position().value_or(Position());
    // The split is handed down from process to process, and only what this one committed is its to ack.
    if (position.detail == mark_) ack_up_to(position.offset);
    settled_ = position.offset;
  }

  Place& find(std::string_view name) {
    if (current_ != nullptr && current_->split->name() == name) return *current_;
    auto found = splits_.find(name);
    if (found == splits_.end()) {
      const SplitPtr split = context_->claim(name);
      found = splits_.emplace(name, Place{split, split->position().value_or(Position()).offset}).first;
    }
    return found->second;
  }

  void settle_positions(bool emitted) {
    // Untracked tuples move the counter's split too, though not its count, so that they get a commit.
    if (emitted && (moved_.empty() || !pending_.empty())) {
      context_->advance(counter_, {settled_ + static_cast<std::int64_t>(pending_.size()), mark_});
    }
    for (Place* place : std::exchange(moved_, {})) {
      place->moved = false;
      context_->advance(place->split, {.offset = place->offset, .time_ms = time_ms_});
    }
  }

  void ack_up_to(std::int64_t count) {
    while (settled_ < count) {
      ++settled_;
      spout_->ack(take_pending());
    }
  }

  void fail_pending() {
    moved_.clear();
    while (!pending_.empty()) spout_->fail(take_pending());
  }

  MessageId take_pending() {
    const MessageId id = pending_.front();
    pending_.pop_front();
    return id;
  }

  const Routing& routing_;
  std::unique_ptr<RichSpout> spout_;
  SpoutContext* context_ = nullptr;
  std::string component_;
  bool opened_ = false;

  Descriptor seat_;
  const std::string mark_ = random_hex(16);
  SplitPtr counter_;
  std::int64_t settled_ = 0;  // Ids that have been acked.
  std::deque<MessageId> pending_;
  std::map<std::string, Place, std::less<>> splits_;
  std::vector<Place*> moved_;
  Place* current_ = nullptr;

  std::uint64_t emitted_ = 0;
  std::uint64_t moves_ = 0;
  std::int64_t time_ms_ = 0;
  bool full_ = false;
  bool finished_ = false;
  // Batch ids start at one.
  std::uint64_t ended_batch_ = 0;
  std::uint64_t requested_for_ = 0;
  std::uint64_t last_id_batch_ = 0;
};

class UserSource final : public Source {
 public:
  explicit UserSource(Factory<RichSpout> make) : make_(std::move(make)), routing_(declared_streams(make_)) {}

  [[nodiscard]] std::vector<Stream> streams() const override { return routing_.streams(); }
  [[nodiscard]] Address address() const override { return {std::string(own_spout_type)}; }
  [[nodiscard]] std::unique_ptr<Spout> make_task() override {
    return std::make_unique<UserSpout>(make_(), routing_);
  }
  void check() override {}

  [[nodiscard]] Position locate(std::string_view /*split*/, const Position& /*current*/,
                                std::string_view where) override {
    const auto offset = where == "earliest" ? 0 : parse_integer(where);
    if (!offset) fail(Error::Kind::usage, "--to: '{}' is not earliest or a position", where);
    return {*offset};
  }

 private:
  const Factory<RichSpout> make_;
  const Routing routing_;
};

}  // namespace

std::shared_ptr<Source> adapt(Factory<RichSpout> make) {
  return std::make_shared<UserSource>(std::move(make));
}

}  // namespace outfall
