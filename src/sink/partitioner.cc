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

}  // namespace

TemplatePartitioner::TemplatePartitioner(PathTemplate path)
    : template_(std::move(path)),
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

std::string_view TemplatePartitioner::partition(const Tuple& tuple, std::int64_t time_ms) {
  if (texts_ == nullptr || time_ms - granule_start_ms_ >= static_cast<std::uint64_t>(granule_ms_))
    move_to(time_ms);
  if (fields_.empty()) return texts_->front();

  path_ = texts_->front();
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const Value& value = fields_[i].of(tuple);
    value.has_text() ? append_escaped(value.text(), path_) : append_escaped(value.to_string(), path_);
    path_ += (*texts_)[i + 1];
  }
  if (path_.size() > longest_name) shorten_names(path_);
  return path_;
}

void register_partitioners(Registry& registry) {
  const auto make = [](const Setting& place, std::string_view text, const Setting& sink) {
    if (text.ends_with('/')) text.remove_suffix(1);
    return std::make_unique<TemplatePartitioner>(PathTemplate(place, text, zone_of(sink)));
  };
  const auto add_fixed = [&](const char* name, const char* text) {
    registry.partitioners.push_back({name, text, {}, [=](const Setting& options, const Setting& sink) {
                                       return make(options, text, sink);
                                     }});
  };
  add_fixed("day", "dt=%Y-%m-%d");
  add_fixed("hour", "dt=%Y-%m-%d/ht=%H");
  registry.partitioners.push_back(
      {"template",
       "Directories from fields and the record's time. A template alone stands for this",
       {{.name = "path", .help = "Text with {fields} and time escapes", .required = true}},
       [make](const Setting& options, const Setting& sink) {
         return make(options["path"], options["path"].text(), sink);
       }});
}

}  // namespace outfall
