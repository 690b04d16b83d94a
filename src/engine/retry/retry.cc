#include "engine/retry/retry.h"

#include <algorithm>

#include "base/fail.h"
#include "engine/engine.h"
#include "engine/retry/reentry.h"
#include "ledger/status.h"
#include "outfall/log.h"

namespace outfall {
namespace {

using FileCounts = std::map<std::string, std::int64_t>;

constexpr const char* left_count = "left as they were";

// What one run is to read.
struct Reading {
  Location state;
  RetryPass pass;
  FileCounts files;
  RetryRoute route;
};

class LetterSpout final : public Spout {
 public:
  explicit LetterSpout(const Reading& reading) : reading_(reading), layout_(reading.state) {}

  void open(SpoutContext& context) override {
    context_ = &context;
    reentry_.emplace(reading_.route, layout_, context);
    rewind();
  }

  void rewind() override {
    letters_.reset();
    file_ = reading_.files.begin();
    context_->refresh();
  }

  Next next() override {
    if (file_ == reading_.files.end()) return Next::done;
    const auto& [name, count] = *file_;
    const SplitPtr split = context_->claim(reading_.pass.split(name));
    const std::int64_t retried = split->position().value_or(Position()).offset;
    if (retried >= count) {
      letters_.reset();
      ++file_;
    } else if (!unless(Error::Kind::not_found, [&] { read_some(split, retried); })) {
      context_->refresh();
      if (context_->committed(split->name()).value_or(Position()).offset < count)
        fail(Error::Kind::failed, "{}/{} was removed while in use", layout_.rejected(), name);
      fail(Error::Kind::superseded, "another retry has finished {}", name);
    }
    return Next::more;
  }

 private:
  void read_some(const SplitPtr& split, std::int64_t retried) {
    const auto& [name, count] = *file_;
    if (!letters_) {
      letters_.emplace(Location{reading_.state.store, layout_.rejected() + '/' + name});
      seen_ = 0;
    }
    for (Block arena(rejected_stream()); !arena.full() && seen_ < count; arena.add(nullptr)) {
      const std::optional<Letter> letter = letters_->next(arena);
      if (!letter) fail(Error::Kind::failed, "{}/{} was changed while in use", layout_.rejected(), name);
      if (RetryPass::of(*letter) == reading_.pass && seen_++ >= retried) take(*letter, arena);
    }
    if (seen_ > retried) context_->advance(split, {.offset = seen_});
  }

  void take(const Letter& letter, Block& arena) try {
    reentry_->emit(letter, arena);
  } catch (const Failure& failure) {
    log::warn_once(
        fmt::format("what '{}' rejected cannot all be retried: {}", letter.component, failure.what()));
    const Value line(letters_->line());
    context_->reject(Tuple(rejected_stream(), &line, nullptr), failure.what());
    context_->count(left_count, 1);
  }

  const Reading& reading_;
  const Layout layout_;
  SpoutContext* context_ = nullptr;
  std::optional<Reentry> reentry_;
  FileCounts::const_iterator file_;
  std::optional<LetterFile> letters_;
  std::int64_t seen_ = 0;  // The pass's letters in that file, so far.
};

// It is put into a finished plan, and the ledger does not list it among its sources.
class LetterSource final : public Source {
 public:
  explicit LetterSource(const Reading& reading) : reading_(reading) {}

  [[nodiscard]] std::vector<Stream> streams() const override { return reading_.route.reader->streams; }
  [[nodiscard]] Address address() const override { return {}; }
  [[nodiscard]] std::unique_ptr<Spout> make_task() override {
    return std::make_unique<LetterSpout>(reading_);
  }
  void check() override {}
  [[nodiscard]] Position locate(std::string_view /*split*/, const Position& current,
                                std::string_view /*where*/) override {
    return current;
  }

 private:
  const Reading& reading_;
};

Progress run_pass(Topology topology, Reading reading, const Registry& registry) {
  // Each of these has been rejected before, so that many are again says nothing.
  topology.max_rejects.count = UINT64_MAX;
  const auto amend = [&](Plan& plan) {
    plan.lineage.land_flags = reading.pass.land_flags;
    reading.route = narrow_plan(plan, reading.pass.target, std::make_shared<LetterSource>(reading));
  };
  Engine engine(std::move(topology), registry, {.drain = true, .shared_ledger = true},
                {Purpose::retry, amend, reading.state});
  engine.run();
  return engine.progress();
}

FileCounts unfinished_files(const RetryPass& pass, FileCounts files, const LedgerState& ledger) {
  std::erase_if(files, [&](const auto& file) {
    return ledger.position("", pass.split(file.first)).value_or(Position()).offset >= file.second;
  });
  return files;
}

// So that `rejected/` holds what is outstanding.
void put_away(const Layout& layout, const LetterCounts& counts, const LedgerState& ledger) {
  std::set<std::string> finished;
  for (const auto& [pass, files] : counts) {
    for (const auto& [name, count] : files) finished.insert(name);
  }
  for (const auto& [pass, files] : counts) {
    for (const auto& [name, count] : unfinished_files(pass, files, ledger)) finished.erase(name);
  }
  for (const std::string& name : finished)
    move_once(layout.store(), layout.rejected() + '/' + name, layout.retried() + '/' + name);
}

}  // namespace

RetryResult retry_letters(const Location& state, const TopologyOfPass& topology_of,
                          const Registry& registry) {
  const Layout layout(state);
  const Location directory{state.store, layout.rejected()};
  LetterCounts counts = count_letters(directory);
  // A run that was killed may have committed letters, or a retry's output, and not published them.
  if (!state.store->list(layout.runs()).empty() ||
      !list_if_present(*state.store, layout.retiring()).empty()) {
    const RetryPass any = counts.empty() ? RetryPass() : counts.begin()->first;
    if (std::optional<Topology> topology = topology_of(any)) {
      run_pass(*std::move(topology), {state}, registry);
      counts = count_letters(directory);
    }
  }

  // All are made first, so that a wrong flag stops it before anything lands.
  std::vector<std::pair<Topology, Reading>> passes;
  const LedgerState ledger = read_status(state).state;
  for (const auto& [pass, files] : counts) {
    if (FileCounts unfinished = unfinished_files(pass, files, ledger); !unfinished.empty())
      passes.emplace_back(topology_of(pass).value(), Reading{state, pass, std::move(unfinished)});
  }
  RetryResult result;
  for (auto& [topology, reading] : passes) {
    Progress progress = run_pass(std::move(topology), std::move(reading), registry);
    result.taken += progress.records;
    result.left += progress.counts[left_count];
    result.rejected += progress.rejected - progress.counts[left_count];
  }
  const LedgerState after = read_status(state).state;
  put_away(layout, counts, after);
  result.outstanding = after.rejected;
  return result;
}

}  // namespace outfall
