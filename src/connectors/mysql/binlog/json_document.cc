#include "connectors/mysql/binlog/json_document.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cmath>

#include "base/base64.h"
#include "base/text.h"
#include "connectors/mysql/binlog/values.h"
#include "connectors/mysql/binlog/wire.h"
#include "connectors/mysql/json_text.h"

namespace outfall::mysql {
namespace {

// The server's own limit is 100.
constexpr int deepest_nesting = 120;

enum Tag : std::uint8_t {
  small_object,
  large_object,
  small_array,
  large_array,
  literal,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  real,
  string,
  opaque = 15,
};

// The shortest digits. From 1e-15 to 1e15, and wherever digits follow the point, there is no exponent.
void append_double(double number, Buffer& out) {
  require(std::isfinite(number), "a number in its JSON is not finite");
  std::array<char, 48> text;
  const auto write = [&](std::chars_format format) {
    return std::string_view(text.data(), std::to_chars(text.begin(), text.end(), number, format).ptr);
  };
  const std::string_view scientific = write(std::chars_format::scientific);
  const std::size_t e = scientific.find('e');
  const std::int64_t exponent = *parse_integer(scientific.substr(e + (scientific[e + 1] == '+' ? 2 : 1)));
  const bool is_whole = number == std::trunc(number);
  if (exponent < -15 || (exponent >= 15 && is_whole)) {
    out.append(scientific.substr(0, e + 1));
    return append_number(exponent, out);
  }
  out.append(write(std::chars_format::fixed));
  if (is_whole) out.append(".0");
}

void append_other(std::uint64_t type, std::string_view bytes, Buffer& out) {
  constexpr std::size_t line_bytes = 57;
  std::string text = fmt::format("base64:type{}:", type);
  for (std::size_t at = 0; at < bytes.size(); at += line_bytes) {
    Buffer line;
    append_base64(bytes.substr(at, line_bytes), line);
    text.append(at > 0 ? "\n" : "").append(line.view().substr(1, line.size() - 2));
  }
  append_string(text, out);
}

// A value of one of SQL's own types.
void append_opaque(std::uint64_t type, std::string_view bytes, Buffer& out) {
  enum { timestamp = 7, date = 10, time = 11, datetime = 12, decimal = 246, text = 253 };
  ByteCursor in(bytes);
  if (type == decimal) {
    const unsigned precision = take_number(in, 1);
    const unsigned scale = take_number(in, 1);
    require(precision > 0 && scale <= precision, "a decimal in its JSON has an impossible size");
    append_decimal(in.bytes(decimal_size(precision, scale)), precision, scale, out);
  } else if (type == timestamp || type == date || type == time || type == datetime) {
    const std::uint64_t stored = take_number(in, 8);
    const bool negative = stored >> 63 != 0;
    const std::uint64_t size = negative ? -stored : stored;
    using Kind = Column::Kind;
    const Kind kind = type == date ? Kind::date : type == time ? Kind::time : Kind::datetime;
    append_time(kind, {negative, size >> 24, size & 0xffffff}, 6, out);
  } else if (type == text) {
    append_string(bytes, out);
  } else {
    append_other(type, bytes, out);
  }
}

class DocumentWriter {
 public:
  DocumentWriter(std::size_t size, Buffer& out) : unspent_(size), out_(out) {}

  void write(std::uint64_t tag, ByteCursor in, int depth) {
    switch (tag) {
      case small_object:
      case large_object:
      case small_array:
      case large_array:
        return write_container(tag < small_array, tag % 2 == 0 ? 2 : 4, in.rest(), depth);
      case literal: {
        const std::uint64_t which = take_number(in, 1);
        require(which <= 2, "its JSON has an unknown literal");
        return out_.append(which == 0 ? "null" : which == 1 ? "true" : "false");
      }
      case int16:
      case int32:
      case int64:
        return append_number(signed_little_endian(in.bytes(2 << (tag - int16) / 2)), out_);
      case uint16:
      case uint32:
      case uint64:
        return append_number(take_number(in, 2 << (tag - int16) / 2), out_);
      case real:
        return append_double(std::bit_cast<double>(take_number(in, 8)), out_);
      case string:
        return append_string(spend(in, in.varint()), out_);
      case opaque: {
        const std::uint64_t type = take_number(in, 1);
        return append_opaque(type, spend(in, in.varint()), out_);
      }
      default:
        throw Failure("its JSON has a value of an unknown type");
    }
  }

 private:
  // Offsets could lead to the same bytes again and again.
  std::string_view spend(ByteCursor& in, std::uint64_t size) {
    require(size <= unspent_, "its JSON has values that overlap");
    unspent_ -= size;
    return in.bytes(size);
  }

  // A count and a size, an entry for each key, an entry for each value, and then what the entries point to.
  void write_container(bool is_object, std::size_t width, std::string_view bytes, int depth) {
    require(depth < deepest_nesting, "its JSON is nested too deeply");
    const auto from = [&](std::uint64_t offset) {
      ByteCursor in(bytes);
      in.bytes(offset);
      return in;
    };
    ByteCursor header(bytes);
    const std::uint64_t count = take_number(header, width);
    bytes = ByteCursor(bytes).bytes(take_number(header, width));
    ByteCursor keys(spend(header, is_object ? count * (width + 2) : 0));
    ByteCursor values(spend(header, count * (1 + width)));
    out_.push_back(is_object ? '{' : '[');
    for (std::uint64_t i = 0; i < count; ++i) {
      if (i > 0) out_.append(", ");
      if (is_object) {
        ByteCursor key = from(take_number(keys, width));
        append_string(spend(key, take_number(keys, 2)), out_);
        out_.append(": ");
      }
      const std::uint64_t tag = take_number(values, 1);
      const std::string_view entry = values.bytes(width);
      const bool is_in_entry = tag >= literal && tag <= (width == 2 ? uint16 : uint32);
      write(tag, is_in_entry ? ByteCursor(entry) : from(little_endian(entry)), depth + 1);
    }
    out_.push_back(is_object ? '}' : ']');
  }

  std::size_t unspent_;
  Buffer& out_;
};

}  // namespace

void append_json_document(std::string_view document, Buffer& out) {
  // What a column that may not be NULL holds when it was given no value.
  if (document.empty()) return out.append("null");
  ByteCursor in(document);
  const std::uint64_t tag = take_number(in, 1);
  DocumentWriter(document.size(), out).write(tag, in, 0);
}

}  // namespace outfall::mysql
