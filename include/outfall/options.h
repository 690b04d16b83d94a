#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "outfall/task.h"

namespace outfall {

// A value as a user wrote it in a topology file or a flag: text, a list or a map. Each reader throws a
// usage Error that says where the value stands and what was expected.
struct Setting {
  enum class Kind { absent, text, list, map };

  Kind kind = Kind::absent;
  std::string key;    // Its name in the enclosing map.
  std::string where;  // Leads its errors: "logs.yaml:7: rotate" or "--rotate".
  std::string value;
  std::vector<Setting> items;  // Of a list or a map, in order.

  static Setting of_text(std::string key, std::string value, std::string where = {});
  // The map of an address's options.
  static Setting of_address(const Address& address);

  explicit operator bool() const { return kind != Kind::absent; }
  [[nodiscard]] bool is(std::string_view word) const { return kind == Kind::text && value == word; }

  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] std::int64_t integer(std::int64_t least, std::int64_t most = INT64_MAX) const;
  [[nodiscard]] std::uint64_t size() const;    // "128MB"; above zero.
  [[nodiscard]] Duration duration() const;     // "10m", "1h30m", "200ms".
  [[nodiscard]] Duration period() const;       // A duration above zero.
  [[nodiscard]] std::int64_t time_ms() const;  // ISO 8601, in UTC unless it has an offset.
  // The index of the word that it is, in any letter case.
  [[nodiscard]] std::size_t choice(const std::vector<std::string>& words) const;
  // A list's items; any other value counts as a list of one, and an absent one as empty.
  [[nodiscard]] std::span<const Setting> list() const;
  [[nodiscard]] std::vector<std::string> texts() const;
  // A map's entries; an absent value has none.
  [[nodiscard]] std::span<const Setting> entries() const;
  // A map's entry, which may be absent.
  [[nodiscard]] const Setting& operator[](std::string_view name) const;

  [[noreturn]] void refuse(std::string_view why) const;
};

// The one declaration of an option, from which come its checks, its default, its flag and its help.
struct Option {
  // How a flag's text is read.
  enum class Shape {
    text,
    flag,
    list,  // a,b
    map,   // key=value,key=value, or a single word such as "never"
    maps,  // A list of those, by repeating the flag.
  };

  std::string name;
  Shape shape = Shape::text;
  std::string fallback;  // The default as text, if it is one plain value.
  std::string help;      // One line, which states any other default.
  bool required = false;
};

// The map with its defaults filled in. Refuses an unknown key, naming the nearest right one, and a
// missing required one.
[[nodiscard]] Setting apply_options(const Setting& map, const std::vector<Option>& declared);

}  // namespace outfall
