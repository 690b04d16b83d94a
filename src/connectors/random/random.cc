#include "connectors/random/random.h"

#include <algorithm>
#include <array>

#include "base/checksum.h"
#include "base/fail.h"
#include "base/text.h"
#include "base/times.h"

namespace outfall {
namespace {

// Stretches of ids are dealt out to a fixed number of splits, so that positions hold for any parallelism.
// A position is the split's next id.
constexpr std::int64_t splits = 16;
constexpr std::int64_t stretch = 1024;
constexpr std::int64_t largest_count = std::int64_t{1} << 62;

using Words = std::array<std::string_view, 16>;
constexpr std::array<Words, 3> words{
    Words{"bold", "brisk", "calm", "clever", "eager", "gentle", "grey", "happy", "idle", "keen", "lucky",
          "noisy", "proud", "quiet", "swift", "wary"},
    Words{"badger", "beaver", "carp", "crane", "duck", "eel", "frog", "heron", "mink", "newt", "otter",
          "pike", "salmon", "swan", "trout", "vole"},
    Words{"basks", "calls", "climbs", "digs", "dives", "drifts", "eats", "hides", "hunts", "leaps", "plays",
          "rests", "sleeps", "swims", "wades", "waits"}};

// The first id from `id` on that belongs to the split.
std::int64_t first_id_of(std::int64_t split, std::int64_t id) {
  const std::int64_t ahead = (split - id / stretch % splits + splits) % splits;
  return ahead == 0 ? id : (id / stretch + ahead) * stretch;
}

struct RandomOptions {
  std::optional<std::int64_t> count;
  std::int64_t seed = 0;

  [[nodiscard]] std::int64_t end() const { return count.value_or(largest_count); }
};

class RandomSpout final : public Spout {
 public:
  explicit RandomSpout(const RandomOptions& options) : options_(options) {}

  void open(SpoutContext& context) override {
    if (context.draining() && !options_.count) {
      fail(Error::Kind::usage, "spout '{}' never ends, so --drain needs its 'count'",
           context.info().component);
    }
    context_ = &context;
    rewind();
  }

  void rewind() override {
    claims_.clear();
    for (std::int64_t index = context_->info().index; index < splits; index += context_->info().count) {
      SplitPtr split = context_->claim(fmt::format("seed-{}/{}", options_.seed, index));
      const std::int64_t next = first_id_of(index, split->position().value_or(Position()).offset);
      claims_.push_back({std::move(split), index, next});
    }
  }

  Next next() override {
    const auto claim = std::ranges::min_element(claims_, {}, &Claim::next);
    if (claim == claims_.end() || claim->next >= options_.end()) return Next::done;
    const std::int64_t end = std::min((claim->next / stretch + 1) * stretch, options_.end());
    const std::int64_t now = now_ms();
    for (std::int64_t id = claim->next; id < end; ++id) emit(claim->split, id, now);
    context_->advance(claim->split, {.offset = end, .time_ms = now});
    claim->next = first_id_of(claim->index, end);
    return Next::more;
  }

 private:
  struct Claim {
    SplitPtr split;
    std::int64_t index;
    std::int64_t next;
  };

  void emit(const SplitPtr& split, std::int64_t id, std::int64_t now) {
    Block& block = context_->output();
    block.hold(split);
    Value* values = block.add(block.keep(Origin{split.get(), id, now, {}}));
    *values = id;
    std::uint64_t bits = hash64(values->bytes(), options_.seed);
    for (const Words& choices : words) {
      *++values = choices[bits % choices.size()];
      bits /= choices.size();
    }
  }

  const RandomOptions options_;
  SpoutContext* context_ = nullptr;
  std::vector<Claim> claims_;
};

class RandomSource final : public Source {
 public:
  explicit RandomSource(const Setting& options) : options_{.seed = options["seed"].integer(0)} {
    if (options["count"]) options_.count = options["count"].integer(0, largest_count);
  }

  [[nodiscard]] std::vector<Stream> streams() const override {
    return {{.fields = {"id", "adjective", "animal", "verb"}}};
  }
  [[nodiscard]] Address address() const override {
    return {"random", {{"seed", std::to_string(options_.seed)}}};
  }
  [[nodiscard]] std::unique_ptr<Spout> make_task() override {
    return std::make_unique<RandomSpout>(options_);
  }
  void check() override {}
  void only_look() override { options_.count = options_.end(); }

  [[nodiscard]] Position locate(std::string_view /*split*/, const Position& /*current*/,
                                std::string_view where) override {
    const auto id = where == "earliest" ? 0 : parse_integer(where);
    if (!id || *id < 0 || *id > largest_count)
      fail(Error::Kind::usage, "--to: '{}' is not earliest or an id", where);
    return {*id};
  }

 private:
  RandomOptions options_;
};

}  // namespace

void register_random(Registry& registry) {
  registry.spouts.push_back(
      {"random",
       "Made-up records, for trying things out. Its fields are id, adjective, animal and verb",
       {{.name = "count", .help = "How many records there are; by default it never ends"},
        {.name = "seed", .fallback = "0", .help = "The same seed gives the same records"}},
       [](const Setting& options, const Registry&) { return std::make_shared<RandomSource>(options); }});
}

}  // namespace outfall
