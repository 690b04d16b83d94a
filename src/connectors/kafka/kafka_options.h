#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "outfall/options.h"

namespace outfall {
class Mailbox;
}

namespace outfall::kafka {

using Properties = std::map<std::string, std::string>;

// ListOffsets takes these in place of a time.
inline constexpr std::int64_t earliest = -2;
inline constexpr std::int64_t latest = -1;

// In the name of each topic of a shuffle, which no `pattern` matches.
inline constexpr std::string_view shuffle_topic_mark = "outfall-shuffle-";

[[nodiscard]] bool is_topic_name(std::string_view name);

// The spout's options, checked.
struct KafkaOptions {
  explicit KafkaOptions(const Setting& options);
  // Only `brokers` and `properties`, which may hold none of `reserved`.
  KafkaOptions(const Setting& options, const std::vector<std::string>& reserved);
  [[nodiscard]] static std::vector<Option> declare();
  [[nodiscard]] static Option declare_brokers();
  [[nodiscard]] static Option declare_properties();
  // From kafka://HOST:PORT/TOPIC,TOPIC.
  [[nodiscard]] static std::optional<Setting> from_url(std::string_view url);

  // Whether it lands a past stretch, outside any consumer group.
  [[nodiscard]] bool is_stretch() const { return from || until; }

  Address address;
  std::string brokers;
  std::vector<std::string> topics;
  std::function<bool(const std::string&)> pattern;  // Instead of `topics`.
  std::string group;                                // Empty for the default.
  std::int64_t start = earliest;                    // Or `latest`, or a time.
  std::string start_group;
  std::optional<std::int64_t> from;
  std::optional<std::int64_t> until;
  std::size_t max_record = 0;
  bool empties_tombstones = false;
  Properties properties;
  bool joins_group = true;
  Mailbox* mailbox = nullptr;  // Set for the spout that reads a shuffle.
};

}  // namespace outfall::kafka
