#include "sink/path_template.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "store/store.h"

namespace outfall {
namespace {

constexpr std::string_view time_escapes = "YymdjHIMSspaAbBFGVuz%";

}  // namespace

cctz::time_zone zone_of(const Setting& sink) {
  const Setting& setting = sink["time_zone"];
  cctz::time_zone zone;
  if (lower_case(setting.text()) == "utc") return cctz::utc_time_zone();
  // cctz would also open a path.
  if (setting.text().find_first_of(".:") != std::string::npos || setting.text().starts_with('/') ||
      !cctz::load_time_zone(setting.text(), &zone)) {
    setting.refuse(
        fmt::format("unknown time zone '{}'; use a name such as UTC or Asia/Shanghai", setting.text()));
  }
  return zone;
}

PathTemplate::PathTemplate(const Setting& setting, std::string_view text, cctz::time_zone zone)
    : Template(setting, text), zone(zone) {
  for (const std::string& part : split(text, '/')) {
    if (part.empty()) setting.refuse(fmt::format("'{}' must be a relative path with no empty part", text));
    if (is_hidden(part))
      setting.refuse(fmt::format("Hadoop's readers would skip '{}', as its name is hidden", part));
  }
  for (const std::string& piece : texts) {
    if (std::ranges::any_of(piece, [](unsigned char c) { return c == ':' || c < ' '; }))
      setting.refuse("a name in HDFS cannot hold a colon or a control character");
    for (std::size_t at = piece.find('%'); at != std::string::npos; at = piece.find('%', at + 2)) {
      if (time_escapes.find(piece[at + 1]) != std::string_view::npos) continue;
      setting.refuse(
          fmt::format("unknown time escape '{}'; % takes one of {}", piece.substr(at, 2), time_escapes));
    }
  }
}

bool PathTemplate::has(std::string_view variable) const {
  return std::ranges::count(variables, variable) > 0;
}

std::vector<std::string> PathTemplate::texts_at(std::int64_t time_ms) const {
  const cctz::time_point<std::chrono::milliseconds> time{std::chrono::milliseconds(time_ms)};
  std::vector<std::string> result;
  result.reserve(texts.size());
  for (const std::string& text : texts) result.push_back(cctz::format(text, time, zone));
  return result;
}

std::int64_t PathTemplate::granule_ms() const {
  const std::string all = join(texts, " ");
  if (all.find("%S") != std::string::npos || all.find("%s") != std::string::npos) return 1000;
  // Only in UTC is every hour sure to start on a multiple of one.
  return all.find("%M") == std::string::npos && zone == cctz::utc_time_zone() ? 3'600'000 : 60'000;
}

std::optional<std::int64_t> PathTemplate::end_ms(std::int64_t time_ms) const {
  constexpr std::int64_t second = 1000;
  constexpr std::int64_t longest_partition = std::int64_t{1} << 26;  // Two years, in seconds.
  const std::vector<std::string> present = texts_at(time_ms);
  const auto is_within = [&](std::int64_t seconds) { return texts_at(seconds * second) == present; };

  // A step that doubles cannot jump a whole cycle, such as that of %H.
  std::int64_t inside = time_ms / second - (time_ms % second < 0 ? 1 : 0);
  std::int64_t step = 1;
  for (; is_within(inside + step); step *= 2) {
    if (step == longest_partition) return {};
  }
  for (std::int64_t outside = inside + step; outside - inside > 1;) {
    const std::int64_t middle = inside + (outside - inside) / 2;
    (is_within(middle) ? inside : outside) = middle;
  }
  // Where the clocks go back, its last second may come again.
  const cctz::time_point<cctz::seconds> last{cctz::seconds(inside)};
  const std::int64_t again = zone.lookup(cctz::convert(last, zone)).post.time_since_epoch().count();
  return ((is_within(again) ? again : inside) + 1) * second;
}

}  // namespace outfall
