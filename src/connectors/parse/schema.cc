#include "connectors/parse/schema.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/base64.h"
#include "base/text.h"
#include "outfall/error.h"
#include "schema/row_writer.h"
#include "schema/scalars.h"

namespace outfall::parse {
namespace {

using schema::Kind;

std::optional<Value> to_number(std::string_view text, bool whole) {
  if (whole) {
    // Spreadsheets and pandas write 4 as 4.0.
    const std::size_t last = text.find_last_not_of('0');
    return parse_integer(last < text.size() && text[last] == '.' ? text.substr(0, last) : text);
  }
  double real = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), real);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(real)) return {};
  return real;
}

std::optional<Value> to_boolean(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "1") return true;
  if (word == "false" || word == "no" || word == "0") return false;
  return {};
}

std::optional<Value> to_whole(const Value& value) {
  if (value.type() == Value::Type::integer) return value;
  // From 2^53 on, a double may have been rounded.
  if (value.type() == Value::Type::real && std::abs(value.real()) < 0x1p53 &&
      std::trunc(value.real()) == value.real()) {
    return static_cast<std::int64_t>(value.real());
  }
  return {};
}

std::optional<Value> to_real(const Value& value) {
  // To ask for a double is to let a long fraction be rounded.
  if (value.type() == Value::Type::json && value.text().find('.') != std::string_view::npos)
    return to_number(value.text(), false);
  const bool is_exact = value.type() == Value::Type::real ||
                        (value.type() == Value::Type::integer &&
                         static_cast<long double>(value.real()) == static_cast<long double>(value.integer()));
  return is_exact ? std::optional<Value>(value.real()) : std::nullopt;
}

std::optional<Value> to_decimal(std::string_view text, const schema::Type& type, Block& arena) {
  const auto unscaled = schema::read_decimal(text, type.precision, type.scale);
  if (!unscaled) return {};
  thread_local Buffer digits;
  digits.resize(0);
  schema::append_decimal(*unscaled, type.scale, digits);
  return Value::json(arena.keep(digits.view()));
}

std::optional<Value> if_it(bool fits, const Value& value) {
  return fits ? std::optional(value) : std::nullopt;
}

}  // namespace

// Lists, maps and structs are checked as a typed sink would, by writing them as a row.
struct FieldType::Nested {
  explicit Nested(const schema::Type& field)
      : stream{.fields = {field.name}},
        options{.given = schema::Type{.children = {field}}, .extra = schema::Extra::drop},
        use(std::make_shared<schema::Table>(options, nullptr, "")) {}

  Value checked(const Value& value) {
    thread_local schema::RowWriter writer;
    Buffer row;
    writer.write({stream, &value, nullptr}, use, row);
    return value;
  }

  const Stream stream;
  const schema::TableOptions options;
  schema::TableUse use;  // Which stays as it is, since nothing can widen its schema.
};

FieldType::FieldType(schema::Type field) : type_(std::move(field)) {
  if (type_.kind == Kind::int32) type_.kind = Kind::int64;
  if (type_.kind >= Kind::list) nested_ = std::make_unique<Nested>(type_);
}

FieldType::~FieldType() = default;

bool FieldType::needs_digits() const {
  return nested_ || type_.kind == Kind::decimal || type_.kind == Kind::json;
}

void FieldType::refuse(std::string_view shown) const {
  const std::string wanted = type_.kind == Kind::int64     ? "a whole number of 64 bits"
                             : type_.kind == Kind::float64 ? "a double such as 1234.5"
                             : type_.kind == Kind::boolean ? "true or false"
                             : type_.kind == Kind::binary  ? "base64"
                             : type_.kind == Kind::json    ? "JSON"
                                                           : "a " + schema::to_text(type_);
  throw Failure(fmt::format("field '{}' is {}, which is not {}", type_.name, shown, wanted));
}

Value FieldType::convert(std::string_view text, Block& arena) const {
  if (type_.kind == Kind::string || type_.kind == Kind::binary) return text;
  std::string_view bare = trim(text);
  if (bare.empty()) return {};
  if (bare.starts_with('+') && !bare.starts_with("+-") && type_.kind != Kind::boolean) bare.remove_prefix(1);
  const std::optional<Value> value = from_text(bare, arena);
  if (!value) refuse(excerpt(text));
  return *value;
}

std::optional<Value> FieldType::from_text(std::string_view text, Block& arena) const {
  switch (type_.kind) {
    case Kind::boolean:
      return to_boolean(text);
    case Kind::int64:
    case Kind::float64:
      return to_number(text, type_.kind == Kind::int64);
    case Kind::float32:
      return schema::read_float(text) ? to_number(text, false) : std::nullopt;
    case Kind::decimal:
      return to_decimal(text, type_, arena);
    case Kind::date:
      return if_it(schema::read_date(text).has_value(), text);
    case Kind::timestamp:
    case Kind::datetime:
      return if_it(schema::read_time(text, type_.kind == Kind::timestamp).has_value(), text);
    default: {
      const std::optional<std::string_view> json = as_json(text, arena);
      return json ? from_value(Value::json(*json), arena) : std::nullopt;
    }
  }
}

Value FieldType::conform(const Value& value, Block& arena) const {
  const std::optional<Value> conformed = value.is_null() ? value : from_value(value, arena);
  if (!conformed)
    refuse((value.type() == Value::Type::text ? "the string " : "") + excerpt(value.to_string()));
  return *conformed;
}

std::optional<Value> FieldType::from_value(const Value& value, Block& arena) const {
  const bool is_text = value.type() == Value::Type::text;
  const auto reads_as_text = [&] {
    return (is_text ? from_text(value.text(), arena) : from_text(value.to_string(), arena)).has_value();
  };
  switch (type_.kind) {
    case Kind::boolean:
      return if_it(value.type() == Value::Type::boolean, value);
    case Kind::int64:
      return to_whole(value);
    case Kind::float32:
      return reads_as_text() ? to_real(value) : std::nullopt;
    case Kind::float64:
      return to_real(value);
    case Kind::string:
      return if_it(is_text, value);
    case Kind::binary: {
      Buffer bytes;
      return if_it(is_text && read_base64(value.text(), bytes), value);
    }
    case Kind::json:
      return value;
    case Kind::decimal:
      return value.has_text() ? to_decimal(value.text(), type_, arena)
                              : to_decimal(value.to_string(), type_, arena);
    case Kind::date:
    case Kind::timestamp:
    case Kind::datetime:
      return if_it(reads_as_text(), value);
    default:
      return is_text ? std::nullopt : std::optional(nested_->checked(value));
  }
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  return fmt::format("'{}{}'", text.substr(0, longest), text.size() > longest ? "..." : "");
}

}  // namespace outfall::parse
