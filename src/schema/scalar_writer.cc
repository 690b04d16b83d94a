#include "schema/scalar_writer.h"

#include <fmt/core.h>

#include <charconv>

#include "base/base64.h"
#include "base/text.h"
#include "outfall/tuple.h"

namespace outfall::schema {
namespace {

constexpr std::int64_t exact_in_double = std::int64_t{1} << 53;
constexpr int digits_of_long = 19;

std::string shown(std::string_view text) {
  std::size_t size = std::min<std::size_t>(text.size(), 60);
  while (size < text.size() && size > 0 && (text[size] & 0xC0) == 0x80) --size;
  return fmt::format("{}{}", text.substr(0, size), size < text.size() ? "..." : "");
}

bool has_fraction(std::string_view number) {
  return number.find_first_not_of("-0123456789") != std::string_view::npos;
}

bool is_real(const Shape& shape) { return shape.kind == Kind::float32 || shape.kind == Kind::float64; }

}  // namespace

void ScalarWriter::refuse(std::string_view what, const Shape& shape, std::string_view advice) {
  const std::string type = *shape.kind == Kind::structure ? "struct"
                           : shape.type()                 ? to_text(*shape.type())
                                                          : "list";
  throw Misfit{fmt::format("is {}, which does not fit its type, {}{}", what, type, advice)};
}

void ScalarWriter::boolean(bool value, Shape& shape) const {
  infer(shape, Kind::boolean);
  if (shape.kind == Kind::boolean) return integer(value ? 1 : 0, shape);
  shape.kind == Kind::json ? bytes(value ? "true" : "false", shape) : refuse(value ? "true" : "false", shape);
}

bool ScalarWriter::whole_number(std::string_view text, Shape& shape) const {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) [[unlikely]] {
    if (!shape.fixed && !(has_fraction(text) && shape.beyond_double)) {
      will_widen();
      has_fraction(text) ? shape.become(Kind::float64) : shape.become(Kind::decimal, most_digits);
      return parsed(text, shape);
    }
    const auto exact = read_decimal(text, digits_of_long, 0);
    if (!exact || *exact < INT64_MIN || *exact > INT64_MAX) return false;
    value = static_cast<std::int64_t>(*exact);
  }
  if (shape.kind == Kind::int32 && (value < INT32_MIN || value > INT32_MAX)) return false;
  if (!shape.fixed && !shape.beyond_double && (value > exact_in_double || value < -exact_in_double)) {
    will_widen();
    shape.beyond_double = true;
  }
  integer(value, shape);
  return true;
}

// A number or a time from its text. False if it does not fit.
bool ScalarWriter::parsed(std::string_view text, Shape& shape) const {
  const auto put = [&](const auto& value, Tag tag) {
    if (value) fixed_width(*value, shape, tag);
    return value.has_value();
  };
  std::optional<std::int64_t> count;
  switch (*shape.kind) {
    case Kind::int32:
    case Kind::int64:
      return whole_number(text, shape);
    case Kind::float32:
      return put(std::optional<double>(read_float(text)), Tag::real);
    case Kind::float64:
      return put(read_double(text), Tag::real);
    case Kind::decimal:
      return put(read_decimal(text, shape.precision, shape.scale), Tag::decimal);
    case Kind::date:
      count = read_date(text);
      break;
    case Kind::timestamp:
    case Kind::datetime:
      count = read_time(text, shape.kind == Kind::timestamp);
      break;
    default:
      return false;
  }
  if (count) integer(*count, shape);
  return count.has_value();
}

void ScalarWriter::number(std::string_view text, Shape& shape) const {
  infer(shape, Kind::int64);
  if (parsed(text, shape)) [[likely]] {
    return;
  }
  shape.kind == Kind::json ? bytes(text, shape) : refuse(shown(text), shape);
}

void ScalarWriter::string(std::string_view text, Shape& shape) {
  infer(shape, Kind::string);
  scratch_.resize(0);
  switch (*shape.kind) {
    case Kind::string:
      return bytes(text, shape);
    case Kind::json:
      Value(text).append_json(scratch_);
      return bytes(scratch_.view(), shape);
    case Kind::binary:
      if (read_base64(text, scratch_)) return bytes(scratch_.view(), shape);
      refuse("a string that is not base64", shape);
    case Kind::decimal:
    case Kind::date:
    case Kind::timestamp:
    case Kind::datetime:
      if (parsed(text, shape)) return;
      break;
    default:
      // JSON has no numbers for these.
      if (is_real(shape) && (text == "NaN" || text == "Infinity" || text == "-Infinity") &&
          parsed(text, shape))
        return;
  }
  refuse(fmt::format("the string '{}'", shown(text)), shape);
}

void ScalarWriter::cell(std::string_view text, Shape& shape) {
  infer(shape, Kind::string);
  if (shape.kind == Kind::binary) return bytes(text, shape);
  if (!is_utf8(text)) refuse("not UTF-8 text", shape, "; a `schema` can make it binary");
  if (shape.kind == Kind::string || shape.kind == Kind::json || !shape.fixed) return string(text, shape);
  std::string_view bare = trim(text);
  if (bare.empty()) return head(shape, Tag::null);
  if (shape.kind == Kind::boolean) {
    const std::string word = lower_case(bare);
    if (word == "true" || word == "yes" || word == "1") return integer(1, shape);
    if (word == "false" || word == "no" || word == "0") return integer(0, shape);
  }
  if (bare.starts_with('+') && !bare.starts_with("+-")) bare.remove_prefix(1);
  if (!parsed(bare, shape)) refuse(fmt::format("'{}'", shown(text)), shape);
}

}  // namespace outfall::schema
