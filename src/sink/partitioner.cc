#include "sink/partitioner.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/checksum.h"
#include "base/text.h"

namespace outfall {
namespace {

constexpr std::size_t most_cached_granules = 1 << 14;
constexpr std::string_view hive_default_partition = "__HIVE_DEFAULT_PARTITION__";

constexpr auto escaped_by_hive = [] {
  std::array<bool, 256> table{};
  for (std::size_t byte = 0; byte < ' '; ++byte) table[byte] = true;
  for (const char c : std::string_view("\"#%'*/:=?\\{[]^\x7f")) table[static_cast<unsigned char>(c)] = true;
  return table;
}();

void append_escaped(std::string_view value, std::string& path) {
  if (value.empty()) value = hive_default_partition;
  const bool ascii = std::ranges::all_of(value, [](char c) { return (c & 0x80) == 0; });
  const bool utf8 = ascii || is_utf8(value);
  for (const char c : value) {
    const auto byte = static_cast<unsigned char>(c);
    // With no `key=` before it, a leading dot or underscore would hide the directory, or leave it.
    const bool would_hide = (c == '.' || c == '_') && (path.empty() || path.back() == '/');
    if (escaped_by_hive[byte] || would_hide || (byte >= 0x80 && !utf8)) {
      path += fmt::format("%{:02X}", byte);
    } else {
      path += c;
    }
  }
}

// A name that is too long keeps its start, and gets a hash of the whole so that it stays distinct.
void shorten_names(std::string& path) {
  std::vector<std::string> names = split(path, '/');
  for (std::string& name : names) {
    if (name.size() <= longest_name) continue;
    const std::string hash = fmt::format("~{:016x}", hash64(name));
    std::size_t keep = longest_name - hash.size();
    // Cut neither a character nor an escape in two.
    while ((name[keep] & 0xC0) == 0x80 || name[keep - 1] == '%' || name[keep - 2] == '%') --keep;
    name.replace(keep, std::string::npos, hash);
  }
  path = join(names, "/");
}

void drop_empty_names(std::string& path, bool ends_in_prefix) {
  path.erase(std::ranges::unique(path, [](char a, char b) { return a == '/' && b == '/'; }).begin(),
             path.end());
  if (path.starts_with('/')) path.erase(0, 1);
  if (path.ends_with('/') && !ends_in_prefix) path.pop_back();
}

std::chrono::seconds read_round(const Setting& setting) {
  using namespace std::chrono_literals;
  const Duration step = setting.period();
  if (step % (step < 1min ? 1s : step < 1h ? 1min : Duration(1h)) != 0s || step > 24h)
    setting.refuse("expected whole seconds up to 60, minutes up to 60, or hours up to 24");
  return std::chrono::duration_cast<std::chrono::seconds>(step);
}

std::unique_ptr<Partitioner> make_template(const Setting& options, const Setting& sink) {
  const Setting& prefix = options["file_prefix"];
  const Setting& place = options["path"] ? options["path"] : prefix;
  if (!place) options.refuse("needs 'path'");
  std::string text = options["path"] ? options["path"].text() : "";
  if (text.ends_with('/')) text.pop_back();
  if (prefix) {
    if (sink["success_file"].kind == Setting::Kind::map || sink["success_file"].flag())
      prefix.refuse("does not go with `success_file`");
    if (prefix.text().find('/') != std::string::npos) prefix.refuse("cannot hold a slash");
    text += (text.empty() ? "" : "/") + prefix.text();
  }
  PathTemplate path(place, text, zone_of(sink));
  if (options["round"]) path.round = read_round(options["round"]);
  const bool verbatim = options["escape"] && options["escape"].choice({"hive", "none"}) == 1;
  return std::make_unique<TemplatePartitioner>(
      std::move(path), TemplatePartitioner::Style{verbatim, static_cast<bool>(prefix)});
}

}  // namespace

TemplatePartitioner::TemplatePartitioner(PathTemplate path, Style style)
    : template_(std::move(path)),
      style_(style),
      granule_ms_(template_.granule_ms()),
      fields_(template_.variables.begin(), template_.variables.end()) {}

void TemplatePartitioner::move_to(std::int64_t time_ms) {
  const std::int64_t granule = time_ms / granule_ms_ - (time_ms % granule_ms_ < 0 ? 1 : 0);
  if (texts_by_granule_.size() > most_cached_granules) texts_by_granule_.clear();
  std::vector<std::string>& texts = texts_by_granule_[granule];
  if (texts.empty()) texts = template_.texts_at(time_ms);
  texts_ = &texts;
  granule_start_ms_ = static_cast<std::uint64_t>(granule) * granule_ms_;
}

void TemplatePartitioner::append_field(std::string_view value) {
  style_.verbatim ? void(path_ += value) : append_escaped(value, path_);
}

std::string_view TemplatePartitioner::partition(const Tuple& tuple, std::int64_t time_ms) {
  if (texts_ == nullptr || time_ms - granule_start_ms_ >= static_cast<std::uint64_t>(granule_ms_))
    move_to(time_ms);
  if (fields_.empty()) return texts_->front();

  path_ = texts_->front();
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const Value& value = fields_[i].of(tuple);
    value.has_text() ? append_field(value.text()) : append_field(value.to_string());
    path_ += (*texts_)[i + 1];
  }
  if (style_.verbatim) {
    drop_empty_names(path_, style_.ends_in_prefix);
  } else if (path_.size() > longest_name) {
    shorten_names(path_);
  }
  return path_;
}

void register_partitioners(Registry& registry) {
  const auto add_fixed = [&](const char* name, const char* text) {
    registry.partitioners.push_back({name, text, {}, [=](const Setting& options, const Setting& sink) {
                                       return std::make_unique<TemplatePartitioner>(
                                           PathTemplate(options, text, zone_of(sink)));
                                     }});
  };
  add_fixed("day", "dt=%Y-%m-%d");
  add_fixed("hour", "dt=%Y-%m-%d/ht=%H");
  registry.partitioners.push_back(
      {"template",
       "Directories from fields and the record's time. A template alone stands for this",
       {{.name = "path", .help = "Text with {fields} and time escapes"},
        {.name = "file_prefix", .help = "More such text, which starts each file's name"},
        {.name = "round", .help = "Rounds the time down to a multiple of this, such as 10m"},
        {.name = "escape", .fallback = "hive", .help = "How fields are written: hive, or none, as in Flume"}},
       make_template});
}

}  // namespace outfall
