#include "engine/shuffle/packer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "engine/rows.h"
#include "engine/shuffle/exchange.h"
#include "engine/task_core.h"

namespace outfall {
namespace {

// A message is a series of parts. Each is this, and then rows.
struct PartHeader {
  std::uint32_t input;
  std::uint32_t size;
};

class PackTask final : public BlockBolt {
 public:
  PackTask(TaskCore& core, std::size_t hop)
      : core_(core),
        hop_(hop),
        usual_size_(std::clamp<std::size_t>(core.info().memory / 2, 8 << 10, 256 << 10)),
        largest_(core.stage().plan.exchange->shuffle().largest_message()) {}

  void execute(const Block& input) override {
    const auto& edges = core_.node().inputs;
    const auto edge = std::ranges::find(edges, &input.stream(), [](const Plan::Edge& candidate) {
      return &candidate.from->streams[candidate.stream];
    });
    for (std::size_t row = 0; row < input.size();) {
      row = add_part(input, static_cast<std::uint32_t>(edge - edges.begin()), row);
      if (message_.size() >= usual_size_) send();
    }
  }

  void finish_batch(const Boundary& /*boundary*/) override { send(); }

 private:
  // Returns the row after the last that it dealt with.
  std::size_t add_part(const Block& input, std::uint32_t edge, std::size_t row) {
    const std::size_t start = message_.size();
    message_.room(sizeof(PartHeader));
    message_.resize(start + sizeof(PartHeader));
    rows_.begin_series();
    std::size_t before = 0;
    do {
      before = message_.size();
      rows_.put(input[row++], message_);
      ++tuples_;
    } while (row < input.size() && message_.size() < usual_size_);

    const bool too_large = message_.size() > largest_;
    if (too_large) message_.resize(before), --tuples_;
    const PartHeader header{edge, static_cast<std::uint32_t>(message_.size() - start - sizeof(PartHeader))};
    std::memcpy(message_.data() + start, &header, sizeof header);
    if (header.size == 0) message_.resize(start);
    if (!too_large) return row;
    if (before > sizeof header) {
      send();
      return row - 1;  // It may fit by itself.
    }
    core_.reject(input[row - 1],
                 fmt::format("it is larger than the shuffle's max_tuple ({})", show_size(largest_)));
    message_ = {};
    return row;
  }

  void send() {
    if (message_.empty()) return;
    const Stage& stage = core_.stage();
    stage.sender->send(hop_, core_.info().index, core_.batch(),
                       Label{stage.run.id().run, core_.batch()}.text(), message_.view());
    core_.report().traffic[hop_].sent += std::exchange(tuples_, 0);
    message_.resize(0);
    if (message_.capacity() > 4 * usual_size_) message_ = {};
  }

  TaskCore& core_;
  const std::size_t hop_;
  const std::size_t usual_size_;
  const std::size_t largest_;
  RowPacker rows_{true};
  Buffer message_;
  std::int64_t tuples_ = 0;  // In it.
};

}  // namespace

std::unique_ptr<BlockBolt> Packer::make_task(BoltContext& context) {
  return std::make_unique<PackTask>(core_of(context), hop_);
}

std::string Label::text() const { return fmt::format("{} {}", run, batch); }

std::optional<Label> Label::of(std::string_view text) {
  // The run's name becomes part of a path.
  const std::size_t space = text.find_first_not_of("0123456789abcdef");
  if (space == 0 || space == std::string_view::npos || text[space] != ' ') return {};
  const auto batch = parse_integer(text.substr(space + 1));
  if (!batch) return {};
  return Label{std::string(text.substr(0, space)), static_cast<std::uint64_t>(*batch)};
}

void unpack(const Plan::Node& packer, std::string_view message,
            const std::function<void(std::shared_ptr<Block> block, std::size_t bytes)>& take) {
  for (ByteCursor parts(message); !parts.empty();) {
    PartHeader header{};
    std::memcpy(&header, parts.bytes(sizeof header).data(), sizeof header);
    if (header.input >= packer.inputs.size()) throw Failure("it is for an unknown input");
    const Plan::Edge& edge = packer.inputs[header.input];
    const auto rows = std::make_shared<const std::string>(parts.bytes(header.size));
    auto block = std::make_shared<Block>(edge.from->streams[edge.stream]);
    block->hold(rows);
    take_rows(ByteCursor(*rows), *block);
    take(std::move(block), rows->size());
  }
}

}  // namespace outfall
