#include "sink/file_sink.h"

#include <algorithm>

#include "base/fail.h"
#include "format/formats.h"
#include "sink/file_names.h"
#include "sink/partitioner.h"
#include "sink/sink_task.h"
#include "store/memory/memory_store.h"

namespace outfall {
namespace {

constexpr Duration commit_every_with_sync = std::chrono::seconds(5);

class FileSink final : public Operator {
 public:
  FileSink(const Setting& options, const Registry& registry)
      : options_(options, registry), destination_(options_.root, options_.actions) {}

  [[nodiscard]] Reads reads() const override {
    // The default format is not known yet, and the engine takes this field for what either would read.
    Reads reads =
        options_.format ? options_.format->sample().reads() : Reads{{std::string(whole_record_field)}};
    if (options_.takes_rows()) reads = {{std::string(record_type_field)}};
    if (options_.takes_rows() || options_.table.given) reads.fields.emplace(whole_record_field);
    return with_partition(reads);
  }

  [[nodiscard]] std::vector<Stream> streams(std::span<const Stream* const> inputs,
                                            const Reads& /*wanted*/) const override {
    const auto raw = std::ranges::find(inputs, true, &Stream::raw);
    const auto parsed = std::ranges::find(inputs, false, &Stream::raw);
    raw_input_ = raw != inputs.end();
    if (!options_.format && raw_input_ && parsed != inputs.end()) {
      fail(Error::Kind::usage, "'{}' emits raw records and '{}' parsed ones, so it needs a `format`",
           (*raw)->component, (*parsed)->component);
    }
    const Reads needed = with_partition(format().sample().reads());
    for (const Stream* input : inputs) {
      for (const std::string& field : needed.fields) static_cast<void>(input->index_of(field));
      schema::check_stream(*input, options_.table);
    }
    format().sample().check(inputs);
    first_input_ = *inputs.front();
    return {};
  }

  [[nodiscard]] std::optional<Duration> commit_interval() const override {
    const Duration every = options_.rotate.sample().period().value_or(default_rotate_every);
    return options_.sync ? std::min(every, commit_every_with_sync) : every;
  }

  [[nodiscard]] bool commits_end_files() const override { return !options_.files_can_outlive_commits(); }
  [[nodiscard]] Destination* destination() override { return &destination_; }

  [[nodiscard]] std::unique_ptr<BlockBolt> make_task(BoltContext& context) override {
    return std::make_unique<SinkTask>(options_, format(), context, destination_, shared_);
  }

  [[nodiscard]] FileSinkView view() const {
    return {options_, format().name(), format().sample(), first_input_};
  }

  Location keep_in_memory() {
    destination_ = FileDestination(in_memory(options_.root), {});
    destination_.root().store->make_directories(options_.root.path);
    return destination_.root();
  }

 private:
  [[nodiscard]] const Chosen<RecordFormat>& format() const {
    return options_.format ? *options_.format : raw_input_ ? options_.raw_format : options_.parsed_format;
  }

  [[nodiscard]] Reads with_partition(Reads reads) const {
    if (!options_.partition) return reads;
    Reads more = options_.partition->sample().reads();
    reads.fields.merge(more.fields);
    reads.all = reads.all || more.all;
    if (const Field* field = options_.time.field()) reads.fields.insert(field->name());
    return reads;
  }

  const SinkOptions options_;
  // Learnt in `streams`, which comes before any task.
  mutable bool raw_input_ = true;
  mutable Stream first_input_;
  FileDestination destination_;
  SharedWork shared_;
};

}  // namespace

std::optional<FileSinkView> view_file_sink(const Operator& bolt) {
  const auto* sink = dynamic_cast<const FileSink*>(&bolt);
  return sink != nullptr ? std::optional(sink->view()) : std::nullopt;
}

std::optional<Location> keep_files_in_memory(Operator& bolt) {
  auto* sink = dynamic_cast<FileSink*>(&bolt);
  return sink != nullptr ? std::optional(sink->keep_in_memory()) : std::nullopt;
}

void register_file_sink(Registry& registry) {
  register_formats(registry);
  register_partitioners(registry);
  register_file_names(registry);
  register_file_policies(registry);
  register_actions(registry);
  registry.bolts.push_back({"files", "Lands records in files, in HDFS or on a local disk",
                            SinkOptions::declare(), [](const Setting& options, const Registry& known) {
                              return std::make_shared<FileSink>(options, known);
                            }});
}

}  // namespace outfall
