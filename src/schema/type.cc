#include "schema/type.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "outfall/error.h"

namespace outfall::schema {
namespace {

struct KindName {
  std::string_view name;
  Kind kind;
};

// The first name of each kind is its own, and they stand in the order of the kinds.
constexpr auto kind_names = std::to_array<KindName>({
    {"boolean", Kind::boolean},
    {"int", Kind::int32},
    {"long", Kind::int64},
    {"float", Kind::float32},
    {"double", Kind::float64},
    {"string", Kind::string},
    {"binary", Kind::binary},
    {"json", Kind::json},
    {"decimal", Kind::decimal},
    {"date", Kind::date},
    {"timestamp", Kind::timestamp},
    {"datetime", Kind::datetime},
    {"list", Kind::list},
    {"map", Kind::map},
    {"struct", Kind::structure},
    {"bool", Kind::boolean},
    {"integer", Kind::int32},
    {"tinyint", Kind::int32},
    {"smallint", Kind::int32},
    {"bigint", Kind::int64},
    {"varchar", Kind::string},
    {"char", Kind::string},
    {"bytes", Kind::binary},
    {"numeric", Kind::decimal},
    {"timestamp_ntz", Kind::datetime},
    {"array", Kind::list},
});

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

class TypeParser {
 public:
  explicit TypeParser(std::string_view text) : rest_(text) {}

  Type whole() {
    Type result = type(0);
    if (!trim(rest_).empty()) refuse("the end");
    return result;
  }

 private:
  Type type(int depth) {
    if (depth > deepest_type) throw Failure(fmt::format("it is nested more than {} deep", deepest_type));
    Type result{.kind = kind()};
    if (result.kind == Kind::decimal) {
      read_digits(result);
    } else if (result.kind == Kind::string && take('(')) {
      number();
      expect(')');
    } else if (result.kind >= Kind::list) {
      expect('<');
      if (result.kind == Kind::map) {
        if (kind() != Kind::string) throw Failure("a map's keys must be strings");
        expect(',');
      }
      result.kind == Kind::structure ? read_fields(result, depth)
                                     : result.children.push_back(type(depth + 1));
      expect('>');
    }
    return result;
  }

  Kind kind() {
    const std::string name = lower_case(word("a type"));
    const auto* found = std::ranges::find(kind_names, name, &KindName::name);
    if (found != kind_names.end()) return found->kind;
    std::vector<std::string> known;
    known.reserve(kind_names.size());
    for (std::size_t i = 0; i <= static_cast<std::size_t>(Kind::structure); ++i)
      known.emplace_back(kind_names.at(i).name);
    throw Failure(fmt::format("'{}' is no type; {}", name, suggest(name, known)));
  }

  void read_digits(Type& decimal) {
    if (!take('(')) refuse("a decimal's digits, as in decimal(10,2),");
    decimal.precision = number();
    if (take(',')) decimal.scale = number();
    expect(')');
    if (decimal.precision < 1 || decimal.precision > most_digits || decimal.scale > decimal.precision) {
      throw Failure(
          fmt::format("a decimal has 1 to {} digits, and no more than those after the point", most_digits));
    }
  }

  void read_fields(Type& structure, int depth) {
    if (trim(rest_).starts_with('>')) return;
    do {
      std::string name = take('`') ? rest_of_quoted() : std::string(word("a field's name"));
      take(':');
      structure.children.push_back(type(depth + 1));
      structure.children.back().name = std::move(name);
    } while (take(','));
  }

  std::string rest_of_quoted() {
    for (std::string name;; name += '`', rest_.remove_prefix(1)) {
      const std::size_t end = rest_.find('`');
      if (end == std::string_view::npos) throw Failure("a backquote is not closed");
      name += rest_.substr(0, end);
      rest_.remove_prefix(end + 1);
      if (!rest_.starts_with('`')) return name;
    }
  }

  int number() {
    const auto value = parse_integer(word("a number"));
    if (!value) refuse("a number");
    return static_cast<int>(std::min<std::int64_t>(*value, INT32_MAX));
  }

  std::string_view word(std::string_view what) {
    rest_ = trim(rest_);
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, is_word_character));
    if (taken.empty()) refuse(what);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool take(char c) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char c) {
    if (!take(c)) refuse(fmt::format("'{}'", c));
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    throw Failure(fmt::format("expected {} at {}", expected,
                              rest_.empty() ? "the end" : fmt::format("'{}'", rest_.substr(0, 20))));
  }

  std::string_view rest_;
};

// `sql_datetime` is empty for Outfall's own names.
std::string_view name_of(Kind kind, std::string_view sql_datetime) {
  const bool sql = !sql_datetime.empty();
  if (sql && kind == Kind::int64) return "bigint";
  if (sql && kind == Kind::json) return "string";
  if (sql && kind == Kind::datetime) return sql_datetime;
  if (sql && kind == Kind::list) return "array";
  return kind_names.at(static_cast<std::size_t>(kind)).name;
}

void append_type(const Type& type, std::string_view sql_datetime, std::string& out) {
  out += name_of(type.kind, sql_datetime);
  if (type.kind == Kind::decimal) out += fmt::format("({},{})", type.precision, type.scale);
  if (type.kind < Kind::list) return;
  out += type.kind == Kind::map ? "<string," : "<";
  for (const Type& child : type.children) {
    if (&child != type.children.data()) out += ',';
    if (type.kind == Kind::structure) {
      const bool bare =
          sql_datetime.empty() && !child.name.empty() && std::ranges::all_of(child.name, is_word_character);
      out += (bare ? child.name : backquoted(child.name)) + ':';
    }
    append_type(child, sql_datetime, out);
  }
  out += '>';
}

bool has_open_bracket(std::string_view text) {
  return std::ranges::count(text, '(') + std::ranges::count(text, '<') >
         std::ranges::count(text, ')') + std::ranges::count(text, '>');
}

// Between braces or brackets YAML cuts decimal(10,2) at its comma, so the pieces are put together again.
std::string text_in(const Setting& setting) {
  if (setting.kind == Setting::Kind::text) return setting.value;
  if (!setting) setting.refuse("needs a type");
  std::vector<std::string> pieces;
  for (const Setting& item : setting.items) {
    const bool is_list = setting.kind == Setting::Kind::list;
    if (!pieces.empty() && has_open_bracket(pieces.back().substr(pieces.back().rfind('`') + 1))) {
      pieces.back() += ',' + (is_list ? "" : item.key + ' ') + item.value;
    } else {
      pieces.push_back(is_list ? text_in(item) : backquoted(item.key) + ':' + text_in(item));
    }
  }
  return fmt::format("{}<{}>", setting.kind == Setting::Kind::list ? "list" : "struct", join(pieces, ","));
}

void check_fields(const Type& type) {
  if (type.kind == Kind::structure && type.children.empty()) throw Failure("a struct needs a field");
  std::set<std::string_view> names;
  for (const Type& child : type.children) {
    if (!names.insert(child.name).second) throw Failure(fmt::format("it names '{}' twice", child.name));
    check_fields(child);
  }
}

}  // namespace

Type parse_type(std::string_view text) { return TypeParser(text).whole(); }

std::string to_text(const Type& type) {
  std::string text;
  append_type(type, {}, text);
  return text;
}

std::string to_sql(const Type& type, std::string_view datetime) {
  std::string text;
  append_type(type, datetime, text);
  return text;
}

std::string backquoted(std::string_view name) { return '`' + join(split(name, '`'), "``") + '`'; }

Type schema_in(const Setting& setting) try {
  const std::string text = text_in(setting);
  const bool is_whole = setting.kind != Setting::Kind::text || lower_case(text).starts_with("struct<");
  Type schema = parse_type(is_whole ? text : "struct<" + text + ">");
  if (schema.kind != Kind::structure) throw Failure("expected fields and their types, as in {id: long}");
  check_fields(schema);
  return schema;
} catch (const Failure& failure) {
  setting.refuse(failure.what());
}

}  // namespace outfall::schema
