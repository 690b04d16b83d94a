#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "connectors/parse/record_parser.h"
#include "format/wanted.h"
#include "outfall/error.h"
#include "schema/scalars.h"

namespace outfall::parse {
namespace {

namespace dom = simdjson::dom;

// The parser's buffers grow with the record. Beyond this, they are given back after the block.
constexpr std::size_t usual_record_size = 256 << 10;

Value value_of(dom::element element, Block& arena) {
  switch (element.type()) {
    case dom::element_type::STRING:
      return arena.keep(element.get_string().value_unsafe());
    case dom::element_type::INT64:
      return element.get_int64().value_unsafe();
    case dom::element_type::DOUBLE:
      return element.get_double().value_unsafe();
    case dom::element_type::BOOL:
      return element.get_bool().value_unsafe();
    case dom::element_type::NULL_VALUE:
      return {};
    default:  // Also a whole number above 2^63, which so keeps every digit.
      return Value::json(arena.keep(simdjson::minify(element)));
  }
}

// Whether any of the values has gone through a double.
bool project(dom::object object, const Wanted& wanted, Value* values, Block& arena) {
  bool by_double = false;
  for (const auto& [key, element] : object) {
    const Wanted* found = wanted.find(key);
    if (found == nullptr) continue;
    if (found->slot) {
      values[*found->slot] = value_of(element, arena);
      by_double |= element.type() == dom::element_type::DOUBLE || element.is_object() || element.is_array();
    }
    if (!found->inner.empty() && element.is_object())
      by_double |= project(element.get_object().value_unsafe(), *found, values, arena);
  }
  return by_double;
}

// Whether it may have a number with more digits than a double is sure to give back.
bool has_long_fraction(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  for (std::size_t point = 0; (point = text.find('.', point + 1)) != std::string_view::npos;) {
    const std::size_t length =
        text.find_first_not_of(digits, point + 1) - text.find_last_not_of(digits, point - 1) - 2;
    if (length > std::numeric_limits<double>::digits10) return true;
  }
  return false;
}

// A valid whole number that no long holds.
bool is_huge(std::string_view token) {
  const std::string_view digits = token.substr(token.starts_with('-') ? 1 : 0);
  return !digits.empty() && digits[0] != '0' &&
         digits.find_first_not_of("0123456789") == std::string_view::npos && !parse_integer(token);
}

bool is_exact(std::string_view number) {
  return !is_huge(number) && (parse_integer(number) || schema::read_double(number));
}

// The same JSON with 0 for each such number, which the DOM parser would refuse.
std::string without_huge_numbers(std::string_view text) {
  std::string json(text);
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') quoted = !quoted;
    if (text[at] == '\\') ++at;
    const std::size_t end =
        quoted ? at : std::min(text.find_first_not_of("0123456789+-.eE", at), text.size());
    if (end <= at) continue;
    if (is_huge(text.substr(at, end - at))) json.replace(at, end - at, end - at, ' ')[at] = '0';
    at = end - 1;
  }
  return json;
}

// For the numbers' own digits, which the DOM has lost. The record is valid, and on one line.
void project_text(simdjson::ondemand::object object, const Wanted& wanted, bool only_inexact, Value* values,
                  Block& arena) {
  using simdjson::ondemand::json_type;
  for (simdjson::ondemand::field field : object) {
    const Wanted* found = wanted.find(field.unescaped_key());
    if (found == nullptr) continue;
    const json_type type = field.value().type();
    if (found->slot && (type == json_type::number || type == json_type::array || type == json_type::object)) {
      const std::string_view text = trim(simdjson::to_json_string(field.value()).value());
      if (only_inexact && type == json_type::number && is_exact(text)) continue;
      values[*found->slot] = Value::json(arena.keep(text));
      if (type != json_type::object || found->inner.empty()) continue;
      // Taking its text has used it up.
      const simdjson::padded_string again(text);
      simdjson::ondemand::parser parser;
      simdjson::ondemand::document document = parser.iterate(again);
      project_text(document.get_object(), *found, only_inexact, values, arena);
    } else if (type == json_type::object) {
      project_text(field.value().get_object(), *found, only_inexact, values, arena);
    }
  }
}

std::string explain(simdjson::error_code error, std::string_view text) {
  switch (error) {
    case simdjson::DEPTH_ERROR:
      return fmt::format("its JSON is nested more than {} levels deep", deepest_nesting);
    case simdjson::UTF8_ERROR:
      return "it is not UTF-8 text, which JSON requires";
    case simdjson::NUMBER_ERROR:
      return "its JSON has a number that is malformed or too large for a double";
    case simdjson::STRING_ERROR:
      return "its JSON has a string with a bad escape";
    case simdjson::UNESCAPED_CHARS:
      return "its JSON has a string with a raw line break, tab or other control character";
    default:
      return text.starts_with('{') && text.ends_with('}')
                 ? "it is not one valid JSON object"
                 : "it is not a whole JSON object; in a file, each line must hold one";
  }
}

// Valid JSON has line breaks only between its tokens.
std::string_view on_one_line(std::string_view json, Block& arena) {
  if (json.find('\n') == std::string_view::npos && json.find('\r') == std::string_view::npos) return json;
  Buffer line;
  std::size_t size = 0;
  if (simdjson::minify(json.data(), json.size(), line.room(json.size() + simdjson::SIMDJSON_PADDING), size) !=
      simdjson::SUCCESS) {
    throw Failure("its JSON cannot be put on one line");
  }
  return arena.keep({line.data(), size});
}

class JsonParser final : public RecordParser {
 public:
  explicit JsonParser(const Layout& layout) : layout_(layout) {
    for (std::size_t slot = 0; slot < layout.slots.size(); ++slot) {
      const Slot& field = layout.slots[slot];
      if (slot != layout.whole_record && slot != layout.record_type) wanted_.add_path(field.name, slot);
      if (field.type == nullptr) continue;
      typed_.push_back(slot);
      if (field.type->needs_digits()) wanted_as_text_.add_path(field.name, slot);
    }
  }

  void begin_block() override {
    if (parser_.capacity() == usual_record_size) return;
    parser_ = dom::parser();
    text_parser_ = simdjson::ondemand::parser();
    copy_ = {};
    // The outermost level counts for two.
    if (parser_.allocate(usual_record_size, deepest_nesting + 1) != simdjson::SUCCESS) throw std::bad_alloc();
  }

  // The DOM parser, unlike the on-demand one, checks all of a record, also what nobody reads.
  bool parse(const Record& record, Value* values, Block& arena) override {
    const std::string_view text =
        record.text.front() == '{' && record.text.back() == '}' ? record.text : trim(record.text);
    dom::element root;
    simdjson::error_code error = parser_.parse(padded(text, record), text.size(), false).get(root);
    const bool has_huge = error == simdjson::NUMBER_ERROR;
    if (has_huge) error = parser_.parse(without_huge_numbers(text)).get(root);
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    if (error != simdjson::SUCCESS) throw Failure(explain(error, text));
    if (!root.is_object()) throw Failure("it is a JSON list or a single value, where an object was expected");
    const dom::object object = root.get_object().value_unsafe();
    if (object.size() > most_fields) {
      throw Failure(fmt::format("its JSON has more than {} fields", show_count(most_fields)));
    }

    const bool by_double = !wanted_.inner.empty() && project(object, wanted_, values, arena);
    if (has_huge || (by_double && has_long_fraction(text)))
      read_as_text(on_one_line(text, arena), wanted_, true, values, arena);
    if (!wanted_as_text_.inner.empty())
      read_as_text(on_one_line(text, arena), wanted_as_text_, false, values, arena);
    for (const std::size_t slot : typed_)
      values[slot] = layout_.slots[slot].type->conform(values[slot], arena);
    if (layout_.whole_record) values[*layout_.whole_record] = Value::json(on_one_line(text, arena));
    return true;
  }

 private:
  void read_as_text(std::string_view line, const Wanted& wanted, bool only_inexact, Value* values,
                    Block& arena) {
    char* copy = copy_.room(line.size() + simdjson::SIMDJSON_PADDING);
    line.copy(copy, line.size());
    simdjson::ondemand::document document = text_parser_.iterate(copy, line.size(), copy_.capacity());
    project_text(document.get_object(), wanted, only_inexact, values, arena);
  }

  // simdjson reads a little past the end. Records mostly lie side by side, so the next serves as padding: a
  // gap that small between two live bytes cannot be unmapped.
  const char* padded(std::string_view text, const Record& record) {
    if (record.row + 1 < record.block.size()) {
      const std::string_view next = record.block[record.row + 1][layout_.text_field].bytes();
      const std::uintptr_t gap = reinterpret_cast<std::uintptr_t>(next.data()) -
                                 reinterpret_cast<std::uintptr_t>(text.data() + text.size());
      if (gap < sizeof(Origin) + alignof(Origin) && gap + next.size() >= simdjson::SIMDJSON_PADDING) {
        return text.data();
      }
    }
    char* copy = copy_.room(text.size() + simdjson::SIMDJSON_PADDING);
    text.copy(copy, text.size());
    return copy;
  }

  const Layout& layout_;
  Wanted wanted_;
  Wanted wanted_as_text_;
  std::vector<std::size_t> typed_;
  dom::parser parser_;
  simdjson::ondemand::parser text_parser_;
  Buffer copy_;
};

}  // namespace

std::optional<std::string_view> as_json(std::string_view text, Block& arena) {
  thread_local dom::parser parser;
  if (parser.parse(text.data(), text.size()).error() != simdjson::SUCCESS) return {};
  return on_one_line(text, arena);
}

std::unique_ptr<RecordParser> make_json_parser(const Layout& layout) {
  return std::make_unique<JsonParser>(layout);
}

}  // namespace outfall::parse
