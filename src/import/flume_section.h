#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "import/draft.h"

namespace outfall::importing {

// The keys below one prefix of Flume's properties, such as those of a sink. Each is taken once, and what is
// left in the end is what Flume does not know.
class Section {
 public:
  Section(std::string name, Setting keys, Draft& draft);

  [[nodiscard]] const std::string& name() const { return name_; }
  // Its `type`, or else its first key or the place that names it.
  [[nodiscard]] const Setting& origin() const { return origin_; }
  [[nodiscard]] const Setting& rest() const { return keys_; }
  // Whether its `type` is that alias, in any letter case, or that class.
  [[nodiscard]] bool is(std::string_view alias, std::string_view java_class) const;

  // Absent if it is not there.
  Setting take(std::string_view key);
  Setting take(std::string_view key, const std::string& fallback);
  Setting require(std::string_view key);
  // These two report a wrong value, and go on with the fallback.
  bool flag(std::string_view key, bool fallback);
  std::int64_t number(std::string_view key, std::int64_t fallback);
  // The keys that start with `prefix` and a dot, without those.
  Setting take_below(const std::string& prefix);
  Section section(const std::string& prefix, const std::string& name, const Setting& named_at);
  // The sections that the list `key` names, in its order.
  std::vector<Section> listed(const std::string& key);

  // Says in `part` what is left out: the keys of `tuning`, a list of words, and those that Flume ignores.
  void finish(Part& part, std::string_view tuning, std::vector<std::string> dropped = {});

 private:
  std::string name_;
  Setting keys_;
  Setting origin_;
  Draft* draft_;
};

// Flume's lists are set apart by white space.
[[nodiscard]] std::vector<std::string> words_in(std::string_view text);

}  // namespace outfall::importing
