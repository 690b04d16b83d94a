#include "connectors/mysql/spout.h"

#include <fmt/core.h>

#include "base/host.h"
#include "base/times.h"
#include "connectors/mysql/binlog/impasse.h"
#include "connectors/mysql/feed.h"
#include "connectors/mysql/requirements.h"
#include "outfall/log.h"

namespace outfall::mysql {
namespace {

using namespace std::chrono_literals;

constexpr auto look_at_others_every = 1s;

class MysqlSpout final : public Spout {
 public:
  explicit MysqlSpout(const MysqlOptions& options) : options_(options) {}

  void open(SpoutContext& context) override {
    context_ = &context;

    if (context.committed(binlog_split)) return;
    Server server(options_.url);
    // Nothing is watched yet, so every table counts as one that is added, and gets its snapshot.
    Bookmark first{.epoch = now_ms() / 1000, .filter = {{Patterns()}}};
    first.move_to_end(server);
    context.pin({{std::string(binlog_split), {0, first.detail()}}});
  }

  Next next() override {
    if (outage_ && context_->settled()) throw Error(Error::Kind::unavailable, *outage_);
    if (outage_ || halted_ || stands_by()) return Next::idle;
    try {
      if (!feed_) connect();
      feed_->read();
      const bool drained = context_->draining() && feed_->is_drained();
      feed_->advance(drained);
      return drained ? Next::done : Next::more;
    } catch (const Error& error) {
      give_up(error);
      return Next::idle;
    }
  }

  // Only one worker at a time can get anywhere, so the one that was overtaken leaves the binlog to the other.
  void rewind() override {
    disconnect();
    outage_.reset();
    halted_ = false;
    const std::optional<Position> position = context_->committed(binlog_split);
    const std::string reader = Bookmark::parse(position->detail).reader;
    if (context_->draining() || position == seen_ || reader == name_ || reader.empty()) return;
    log::info("another worker reads the binlog; this one takes over if that stops");
    standing_by_ = true;
  }

 private:
  void connect() {
    seen_ = context_->committed(binlog_split);
    server_.emplace(options_.url);
    check_settings(*server_, options_);

    feed_.emplace(options_, *context_, *server_, name_);
    context_->report_splits({""});
  }

  void disconnect() {
    feed_.reset();
    server_.reset();
    context_->report_splits({});
  }

  // What was read is committed first, so that a link that keeps dropping still lets all through.
  void give_up(const Error& error) {
    const bool passes = error.kind() == Error::Kind::unavailable || error.kind() == Error::Kind::superseded;
    const std::string message = error.what() + remedy(error);
    if (feed_ && feed_->is_torn()) throw Error(passes ? Error::Kind::unavailable : error.kind(), message);
    if (feed_) feed_->advance(true);
    disconnect();
    if (passes) {
      outage_ = message;
      context_->request_commit();
    } else {
      halted_ = true;
      context_->halt(message);
    }
  }

  [[nodiscard]] std::string remedy(const Error& error) const {
    if (dynamic_cast<const Impasse*>(&error) == nullptr) return {};
    return fmt::format("; `outfall seek STATE binlog --to snapshot` lands all tables afresh, and `--to {}`",
                       feed_ && feed_->is_in_transaction() ? "next` passes over this transaction"
                                                           : "latest` goes on with a gap");
  }

  // The other worker may be alive and yet stuck, or standing by as well.
  bool stands_by() {
    const Clock::time_point now = Clock::now();
    if (!standing_by_ || now < next_look_) return standing_by_;
    next_look_ = now + look_at_others_every;
    context_->refresh();
    const std::optional<Position> position = context_->committed(binlog_split);
    if (position != std::exchange(seen_, position))
      take_over_at_ = now + 2 * context_->info().commit_every + 10s;
    standing_by_ = now < take_over_at_ && !context_->alone();
    return standing_by_;
  }

  const MysqlOptions& options_;
  const std::string name_ = random_hex(8);
  SpoutContext* context_ = nullptr;
  std::optional<Server> server_;
  std::optional<Feed> feed_;

  std::optional<std::string> outage_;
  bool halted_ = false;

  std::optional<Position> seen_;
  bool standing_by_ = false;
  Clock::time_point next_look_;
  Clock::time_point take_over_at_;
};

}  // namespace

std::unique_ptr<Spout> make_spout(const MysqlOptions& options) {
  return std::make_unique<MysqlSpout>(options);
}

}  // namespace outfall::mysql
