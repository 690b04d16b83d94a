#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "base/fail.h"
#include "base/host.h"
#include "codec/codecs.h"
#include "connectors/files/files.h"

// The files spout on a real directory, with a ledger in memory in place of the engine.
namespace outfall::files {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

struct Record {
  std::string value;
  std::string path;
  std::int64_t line;
};

struct FakeLedger {
  Positions positions;
  std::vector<Record> records;
  Lines failures;
  std::map<std::string, std::uint64_t> counts;
  std::map<const Source*, SpoutContext::Clash> watchers;  // A source stands for a worker.
  std::set<const Source*> clashed;
};

class FakeTask final : public SpoutContext {
 public:
  FakeTask(Source& source, FakeLedger& ledger, int index, int count, bool drain)
      : source_(&source),
        ledger_(ledger),
        info_{"files", index, count},
        stream_(source.streams().at(0)),
        drain_(drain),
        spout(source.make_task()) {
    spout->open(*this);
  }

  // False if another task got there first, in which case this one is rewound.
  bool commit(bool tell_spout = true) {
    if (ledger_.clashed.contains(source_)) {
      rewind();
      return false;
    }
    for (const auto& [split, from] : from_) {
      if (committed(split) != from) {
        rewind();
        return false;
      }
    }
    for (const auto& block : blocks_) {
      for (std::size_t row = 0; row < block->size(); ++row) {
        const Tuple tuple = (*block)[row];
        EXPECT_EQ(tuple.origin()->bytes, tuple[0].text());
        ledger_.records.push_back(
            {std::string(tuple[0].text()), std::string(tuple[1].text()), tuple.origin()->position});
      }
    }
    const Positions positions = to_;
    for (const auto& [split, position] : positions) ledger_.positions[split] = position;
    for (const auto& [source, clashes] : ledger_.watchers) {
      for (const auto& [split, position] : positions) {
        if (source != source_ && clashes(split, position)) ledger_.clashed.insert(source);
      }
    }
    drop();
    if (tell_spout) spout->committed(positions);
    return true;
  }

  void rewind() {
    ledger_.clashed.erase(source_);
    drop();
    spout->rewind();
  }

  Spout::Next next() {
    Spout::Next next = Spout::Next::more;
    if (!unless(Error::Kind::superseded, [&] { next = spout->next(); })) rewind();
    return next;
  }

  void read_all() {
    while (next() == Spout::Next::more) {
    }
  }

  [[nodiscard]] const TaskInfo& info() const override { return info_; }
  Block& output(std::size_t) override {
    if (blocks_.empty() || blocks_.back()->full()) blocks_.push_back(std::make_shared<Block>(stream_));
    return *blocks_.back();
  }
  void reject(const Tuple&, std::string_view reason) override { ADD_FAILURE() << reason; }
  void report_error(std::string_view message) override { ADD_FAILURE() << message; }
  [[nodiscard]] const Setting& config() const override { throw std::logic_error("not used"); }
  [[nodiscard]] const std::vector<ComponentInfo>& components() const override {
    throw std::logic_error("not used");
  }
  [[nodiscard]] std::uint64_t batch() const override { return 1; }
  void count(std::string_view what, std::uint64_t amount) override {
    ledger_.counts[std::string(what)] += amount;
  }
  void request_commit(Duration) override {}
  [[nodiscard]] bool draining() const override { return drain_; }
  [[nodiscard]] const std::string& ledger_key() const override { return info_.component; }
  [[nodiscard]] bool alone() const override { return true; }
  [[nodiscard]] bool is_read(std::string_view) const override { return true; }
  void halt(std::string_view message) override { ADD_FAILURE() << message; }
  void refresh() override {}
  void watch_others(const Clash& clashes) override { ledger_.watchers[source_] = clashes; }
  [[nodiscard]] Positions committed() const override { return ledger_.positions; }
  [[nodiscard]] std::optional<Position> committed(std::string_view split) const override {
    const auto found = ledger_.positions.find(split);
    return found == ledger_.positions.end() ? std::nullopt : std::optional(found->second);
  }
  void pin(const Positions&) override { ADD_FAILURE(); }
  SplitPtr claim(std::string_view split) override {
    const auto own = to_.find(split);
    return std::make_shared<Split>("files", std::string(split),
                                   own == to_.end() ? committed(split) : own->second);
  }
  void advance(const SplitPtr& split, Position to) override {
    from_.try_emplace(split->name(), split->position());
    *split = Split("files", split->name(), to_[split->name()] = std::move(to));
  }
  [[nodiscard]] bool settled() const override { return to_.empty(); }
  void report_progress(std::uint64_t done, std::uint64_t total) override { progress = {done, total}; }
  void report_failure(std::string_view message) override { ledger_.failures.emplace_back(message); }

 private:
  void drop() {
    blocks_.clear();
    from_.clear();
    to_.clear();
  }

  const Source* source_;
  FakeLedger& ledger_;
  TaskInfo info_;
  Stream stream_;
  bool drain_;
  std::vector<std::shared_ptr<Block>> blocks_;
  std::map<std::string, std::optional<Position>> from_;
  Positions to_;

 public:
  std::pair<std::uint64_t, std::uint64_t> progress;
  std::unique_ptr<Spout> spout;
};

class Landing : public testing::Test {
 protected:
  Landing() {
    register_codecs(registry);
    register_files_spout(registry);
    fs::create_directories(root);
    set("url", root);
  }
  ~Landing() override { fs::remove_all(home); }

  void set(const std::string& key, const std::string& value) { options[key] = Setting::of_text(key, value); }
  void set(const std::string& key, const std::string& inner, const std::string& value) {
    options[key] = {
        .kind = Setting::Kind::map, .key = key, .where = key, .items = {Setting::of_text(inner, value)}};
  }

  std::shared_ptr<Source> source() {
    Setting map{.kind = Setting::Kind::map};
    for (const auto& [key, value] : options) map.items.push_back(value);
    return registry.make_source(Setting::of_text("type", "files"), map);
  }

  FakeTask task() {
    ledger.watchers.clear();
    return {*source(), ledger, 0, 1, true};
  }

  // One whole run. Returns what it landed.
  Lines land() {
    const std::size_t before = ledger.records.size();
    FakeTask run = task();
    run.read_all();
    EXPECT_TRUE(run.commit());
    return landed(before);
  }

  [[nodiscard]] Lines landed(std::size_t from = 0) const {
    Lines values;
    for (; from < ledger.records.size(); ++from) values.push_back(ledger.records[from].value);
    return values;
  }

  // Each change gets a later time than the last, as it would outside a test.
  void touch(const std::string& name) {
    fs::last_write_time(root / name, clock += std::chrono::milliseconds(2));
  }
  void make_old(const std::string& name, std::chrono::seconds age) {
    fs::last_write_time(root / name, clock - age);
  }
  void write(const std::string& name, std::string_view bytes, std::ios::openmode mode = std::ios::trunc) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name, mode) << bytes;
    touch(name);
  }
  void append(const std::string& name, std::string_view bytes) { write(name, bytes, std::ios::app); }
  void rename(const std::string& from, const std::string& to) { fs::rename(root / from, root / to); }
  // As rsync does it: a new file takes the name.
  void replace(const std::string& name, std::string_view bytes) {
    write(".incoming", bytes);
    rename(".incoming", name);
  }
  [[nodiscard]] std::string contents(const std::string& name) const {
    std::ifstream file(root / name);
    return {std::istreambuf_iterator<char>(file), {}};
  }
  [[nodiscard]] bool exists(const std::string& name) const { return fs::exists(root / name); }
  [[nodiscard]] std::string url(const std::string& name) const { return "file://" + (root / name).string(); }

  [[nodiscard]] std::string compressed(const std::string& extension, std::string_view raw) const {
    Buffer out;
    registry.codec_of_file(extension)->make({})->compress(raw, out);
    return std::string(out.view());
  }
  // As the gzip command does it, which keeps the time.
  void gzip(const std::string& name) {
    write(name + ".gz", compressed(".gz", contents(name)));
    fs::last_write_time(root / (name + ".gz"), fs::last_write_time(root / name));
    fs::remove(root / name);
  }

  const fs::path home = fs::path(testing::TempDir()) / ("files-spout-" + random_hex(12));
  const fs::path root = home / "in";
  fs::file_time_type clock = fs::file_time_type::clock::now();
  Registry registry;
  std::map<std::string, Setting> options;
  FakeLedger ledger;
};

inline Lines numbered(const std::string& prefix, int count) {
  Lines lines;
  for (int number = 0; number < count; ++number) lines.push_back(fmt::format("{} {:050}", prefix, number));
  return lines;
}

inline std::string text_of(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

}  // namespace outfall::files
