#include "engine/testing/rig.h"

#include <algorithm>

#include "base/text.h"
#include "sink/file_sink.h"

namespace outfall::fixtures {
namespace {

class ListSpout final : public Spout {
 public:
  explicit ListSpout(const ListSource& source) : source_(source) {}

  void open(SpoutContext& context) override {
    context_ = &context;
    rewind();
  }

  void rewind() override {
    claims_.clear();
    for (std::size_t i = context_->info().index; i < source_.splits.size(); i += context_->info().count) {
      claims_[i] = context_->claim(std::to_string(i));
    }
  }

  Next next() override {
    source_.before_next(*context_);
    bool more = false;
    for (const auto& [index, split] : claims_) more = emit(source_.splits[index], split) || more;
    return more ? Next::more : source_.ends ? Next::done : Next::idle;
  }

  void committed(const Positions& positions) override { source_.on_committed(positions); }

 private:
  bool emit(const std::vector<Record>& records, const SplitPtr& split) {
    const std::int64_t from = split->position().value_or(Position()).offset;
    const auto to = static_cast<std::int64_t>(std::min(from + source_.records_per_call, records.size()));
    for (std::int64_t at = from; at < to; ++at) {
      const Record& record = records[at];
      Value* fields = add_record(context_->output(), split, at, record.time_ms, record.value.value_or(""));
      if (!record.value) fields[0] = {};
      if (record.key) fields[1] = Value(*record.key);
    }
    if (to > from) context_->advance(split, {to});
    return to > from;
  }

  const ListSource& source_;
  SpoutContext* context_ = nullptr;
  std::map<std::size_t, SplitPtr> claims_;
};

class RelayTask final : public BlockBolt {
 public:
  RelayTask(const Relay::Inspect& inspect, BoltContext& context) : inspect_(inspect), context_(context) {}

  void execute(const Block& input) override {
    for (std::size_t row = 0; row < input.size(); ++row) {
      inspect_(input[row], context_);
      std::copy_n(&input[row][0], input.stream().fields.size(), context_.emit(input[row]));
    }
  }

 private:
  const Relay::Inspect& inspect_;
  BoltContext& context_;
};

std::string read_all(Reader& reader) {
  std::string bytes;
  std::string piece(1 << 16, '\0');
  while (const std::size_t size = reader.read(piece.data(), piece.size())) bytes.append(piece, 0, size);
  return bytes;
}

}  // namespace

std::unique_ptr<Spout> ListSource::make_task() { return std::make_unique<ListSpout>(*this); }

std::unique_ptr<BlockBolt> Relay::make_task(BoltContext& context) {
  return std::make_unique<RelayTask>(inspect_, context);
}

Rig::Rig() {
  register_file_sink(registry);
  topology.state = scratch / "state";
  topology.dead_letters = sink("state/rejected");
}

std::shared_ptr<Operator> Rig::sink(const std::string& directory, const Options& options) const {
  Setting map{.kind = Setting::Kind::map, .items = {Setting::of_text("url", scratch / directory)}};
  for (const auto& [name, text] : options) {
    Setting& option = map.items.emplace_back(Setting::of_text(name, text));
    if (name == "partition" || text.find('=') == std::string::npos) continue;
    option.kind = Setting::Kind::map;
    for (const std::string& pair : split(text, ',')) {
      option.items.push_back(Setting::of_text(split(pair, '=')[0], split(pair, '=')[1]));
    }
  }
  return registry.make_operator(Setting::of_text("type", "files"), map);
}

Progress Rig::run(RunOptions options) const {
  Engine engine(topology, registry, options);
  engine.run();
  return engine.progress();
}

std::map<std::string, std::vector<std::string>> Rig::files(const std::string& directory) const {
  std::map<std::string, std::vector<std::string>> found;
  for (const FileInfo& file : list_if_present(*scratch.store, scratch / directory)) {
    if (is_hidden(file.name)) continue;
    const std::string path = directory + '/' + file.name;
    if (file.directory) {
      for (auto& [name, lines] : files(path)) found[file.name + '/' + name] = std::move(lines);
      continue;
    }
    auto reader = scratch.store->open(scratch / path, 0);
    if (const CodecType* codec = registry.codec_of_file(path))
      reader = codec->make({})->decompress(std::move(reader));
    (found[file.name] = split(read_all(*reader), '\n')).pop_back();
  }
  return found;
}

std::vector<std::string> Rig::lines(const std::string& directory) const {
  std::vector<std::string> all;
  for (const auto& [name, lines] : files(directory)) all.insert(all.end(), lines.begin(), lines.end());
  std::ranges::sort(all);
  return all;
}

std::vector<Record> numbered(const std::string& prefix, std::size_t count) {
  std::vector<Record> records(count);
  for (std::size_t i = 0; i < count; ++i)
    records[i] = {prefix + std::to_string(i), "k" + std::to_string(i % 7)};
  return records;
}

std::vector<std::string> values_of(const ListSource& source, std::size_t copies) {
  std::vector<std::string> values;
  for (const auto& split : source.splits) {
    for (const Record& record : split) values.insert(values.end(), copies, *record.value);
  }
  std::ranges::sort(values);
  return values;
}

}  // namespace outfall::fixtures
