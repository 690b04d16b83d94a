#include "schema/column_names.h"

#include <fmt/core.h>

#include <bit>
#include <clocale>
#include <cwctype>
#include <set>

#include "base/fail.h"

namespace outfall::schema {
namespace {

// Hive's metastore keeps at most 128 characters, and a number may be added.
constexpr std::size_t longest_name = 120;

bool is_continuation(char c) { return (c & 0xC0) == 0x80; }

// For comparing names as Hive and Spark do, who fold the case of every alphabet.
std::u32string folded(std::string_view name) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (unicode == nullptr) fail(Error::Kind::failed, "the locale C.UTF-8 is missing; install glibc-common");
  std::u32string letters;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (is_continuation(c) && !letters.empty()) {
      letters.back() = letters.back() << 6 | (byte & 0x3F);
    } else {
      letters += static_cast<char32_t>(byte & (0xFF >> std::countl_one(byte)));
    }
  }
  for (char32_t& letter : letters) letter = towlower_l(letter, unicode);
  return letters;
}

std::string legal(std::string_view name, bool at_top, bool identifiers) {
  std::size_t size = std::min(name.size(), longest_name);
  while (size > 0 && size < name.size() && is_continuation(name[size])) --size;
  std::string result;
  for (const char c : name.substr(0, size)) {
    const bool ascii = (c & 0x80) == 0;
    const bool in_word = ascii ? std::isalnum(c) != 0 || c == '_' : !identifiers;
    // Inside a struct a name is part of a type's text, where Hive knows no quotes.
    const bool quotable = at_top && !identifiers && c >= ' ' &&
                          std::string_view(".:,;`$\\\x7f").find(c) == std::string_view::npos;
    if (in_word || quotable) {
      result += c;
    } else if (!is_continuation(c)) {
      result += '_';
    }
  }
  if (result.empty() || (identifiers && std::isdigit(result[0]) != 0)) result.insert(result.begin(), '_');
  return result;
}

void rename_fields(Type& type, const NameRules& rules, const std::string& path,
                   std::vector<std::string>& renamed) {
  std::set<std::u32string> taken;
  if (path.empty()) {
    for (const std::string& name : rules.taken) taken.insert(folded(name));
  }
  for (Type& child : type.children) {
    if (type.kind != Kind::structure) return rename_fields(child, rules, path, renamed);
    const std::string wanted = legal(child.name, path.empty(), rules.identifiers);
    std::string name = wanted;
    for (int number = 2; !taken.insert(folded(name)).second; ++number)
      name = fmt::format("{}_{}", wanted, number);
    if (name != child.name) {
      renamed.push_back(fmt::format("'{0}{1}' ({2}) is in the column '{0}{3}'", path, child.name,
                                    child.kind == Kind::structure ? "struct" : to_text(child), name));
    }
    child.name = name;
    rename_fields(child, rules, path + name + '.', renamed);
  }
}

}  // namespace

Type with_column_names(Type schema, const NameRules& rules, std::vector<std::string>& renamed) {
  rename_fields(schema, rules, "", renamed);
  return schema;
}

}  // namespace outfall::schema
