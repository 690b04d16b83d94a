#pragma once

#include <vector>

#include "outfall/components.h"

namespace outfall {

template <class T>
[[nodiscard]] std::vector<Stream> declared_streams(const Factory<T>& make) {
  Outputs outputs;
  make()->declare(outputs);
  return std::move(outputs.streams);
}

// Checks a component's emits against what it has declared. Safe on any thread.
class Routing {
 public:
  explicit Routing(std::vector<Stream> streams) : streams_(std::move(streams)) {}

  [[nodiscard]] const std::vector<Stream>& streams() const { return streams_; }
  // The index of the stream.
  [[nodiscard]] std::size_t check(const To& to, std::size_t values) const {
    for (std::size_t index = 0; index < streams_.size(); ++index) {
      const Stream& stream = streams_[index];
      if (is_named(stream, to.stream) && stream.fields.size() == values && stream.direct == (to.task >= 0))
        return index;
    }
    refuse(to, values);
  }

 private:
  // Spelt out for the usual name, which the compiler then compares without a call.
  static bool is_named(const Stream& stream, std::string_view name) {
    constexpr std::string_view usual = "default";
    return name == usual ? stream.name == usual : stream.name == name;
  }
  [[noreturn]] void refuse(const To& to, std::size_t values) const;

  std::vector<Stream> streams_;
};

// Adds a tuple with copies of the values. `task` is negative unless the stream is direct.
inline void add_tuple(Block& block, const Origin* origin, std::span<const Value> values, int task) {
  block.add_copy(origin, values, true);
  if (task >= 0) block.last_value() = task;
}

}  // namespace outfall
