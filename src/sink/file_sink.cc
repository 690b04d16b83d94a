#include "sink/file_sink.h"

#include <algorithm>

#include "base/host.h"
#include "sink/sink_task.h"

namespace outfall {
namespace {

constexpr Duration commit_every_with_sync = std::chrono::seconds(5);
constexpr int writing_threads = 16;

class FileSink final : public Operator {
 public:
  FileSink(const Setting& options, const Registry& registry)
      : options_(options, registry), destination_(options_.root, options_.actions) {}

  [[nodiscard]] Reads reads() const override {
    Reads reads{{options_.format.fields.begin(), options_.format.fields.end()}};
    if (options_.partition)
      reads.fields.insert(options_.partition->variables.begin(), options_.partition->variables.end());
    return reads;
  }

  [[nodiscard]] std::vector<Stream> streams(std::span<const Stream* const> inputs,
                                            const Reads& /*wanted*/) const override {
    const auto fields = reads().fields;
    for (const Stream* input : inputs) {
      for (const std::string& field : fields) static_cast<void>(input->index_of(field));
    }
    return {};
  }

  [[nodiscard]] std::optional<Duration> commit_interval() const override {
    const Duration every = options_.rotate.every.value_or(default_rotate_every);
    return options_.sync ? std::min(every, commit_every_with_sync) : every;
  }

  [[nodiscard]] Destination* destination() override { return &destination_; }

  [[nodiscard]] std::unique_ptr<BlockBolt> make_task(BoltContext& context) override {
    return std::make_unique<SinkTask>(options_, context, destination_, compressing_, writing_);
  }

 private:
  const SinkOptions options_;
  FileDestination destination_;
  Pool compressing_{core_count()};
  Pool writing_{writing_threads};
};

}  // namespace

void register_file_sink(Registry& registry) {
  registry.bolts.push_back({"files", "Lands records in files, in HDFS or on a local disk",
                            SinkOptions::declare(), [](const Setting& options, const Registry& known) {
                              return std::make_shared<FileSink>(options, known);
                            }});
}

}  // namespace outfall
