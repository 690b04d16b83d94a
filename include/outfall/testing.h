#pragma once

#include <map>
#include <string>
#include <vector>

#include "outfall/builder.h"

namespace outfall {

// Feeds tuples to one bolt, of any kind, on the real engine, and collects what comes of them.
class BoltTest {
 public:
  using Rows = std::vector<std::vector<std::string>>;
  struct Result {
    std::map<std::string, Rows> emitted;  // By stream, with each value as text.
    std::vector<std::string> rejected;    // Dead letters, as JSON.
  };

  explicit BoltTest(std::vector<std::string> input_fields);

  // Adds an input tuple. The values are copied.
  template <class... Values>
  BoltTest& send(const Values&... values) {
    return add(std::array<Value, sizeof...(Values)>{Value(values)...});
  }

  // Runs a bolt made from `arguments` over all that was sent, as one batch.
  template <class T, class... Arguments>
  Result run(Arguments... arguments) const {
    TopologyBuilder builder = topology;
    Declarer& bolt = builder.bolt<T>("bolt", arguments...);
    return run_bolt(builder, bolt);
  }

  // For settings, such as `config` and `retries`.
  TopologyBuilder topology;

 private:
  BoltTest& add(std::span<const Value> values);
  Result run_bolt(TopologyBuilder& builder, Declarer& bolt) const;

  std::shared_ptr<Stream> stream_;
  std::shared_ptr<Block> input_;
};

}  // namespace outfall
