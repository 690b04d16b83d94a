#include "sink/path_template.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "store/store.h"

namespace outfall {
namespace {

constexpr std::string_view time_escapes = "YymdjHIMSspaAbBFGVuz%";
// After %-, these have no leading zero.
constexpr std::string_view unpadded_escapes = "mdHI";

// cctz knows no %-, so those escapes are filled in first.
std::string format_time(std::string text, cctz::time_point<cctz::seconds> time, const cctz::time_zone& zone) {
  for (std::size_t at = text.find('%'); at != std::string::npos; at = text.find('%', at)) {
    if (text[at + 1] != '-') {
      at += 2;
      continue;
    }
    text.replace(at, 3, std::to_string(std::stoi(cctz::format({'%', text[at + 2]}, time, zone))));
  }
  return cctz::format(text, time, zone);
}

cctz::time_point<cctz::seconds> round_down(cctz::time_point<cctz::seconds> time, std::chrono::seconds step,
                                           const cctz::time_zone& zone) {
  const std::int64_t cycle = step.count() < 60 ? 60 : step.count() < 3600 ? 3600 : 86'400;
  const cctz::civil_second civil = cctz::convert(time, zone);
  const cctz::civil_second midnight = cctz::civil_day(civil);
  const auto times = zone.lookup(civil - (civil - midnight) % cycle % step.count());
  if (times.kind == cctz::time_zone::civil_lookup::SKIPPED) return times.trans;
  return times.post <= time ? times.post : times.pre;
}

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
      if (piece[at + 1] == '-' && unpadded_escapes.find(piece[at + 2]) != std::string_view::npos) continue;
      setting.refuse(fmt::format("unknown time escape '{}'; % takes one of {}, and %- one of {}",
                                 piece.substr(at, 2), time_escapes, unpadded_escapes));
    }
  }
}

bool PathTemplate::has(std::string_view variable) const {
  return std::ranges::count(variables, variable) > 0;
}

std::vector<std::string> PathTemplate::texts_at(std::int64_t time_ms) const {
  auto time = std::chrono::floor<cctz::seconds>(cctz::time_point<Duration>(Duration(time_ms)));
  if (round.count() > 1) time = round_down(time, round, zone);
  std::vector<std::string> result;
  result.reserve(texts.size());
  for (const std::string& text : texts) result.push_back(format_time(text, time, zone));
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
