#include "connectors/sql/bulk_data.h"

#include <arpa/inet.h>

#include <array>

#include "base/lanes.h"

namespace outfall::sql {
namespace {

void append_hex(std::string_view bytes, Buffer& out) {
  constexpr std::string_view digits = "0123456789abcdef";
  out.append("\\x");
  for (const unsigned char byte : bytes) {
    out.push_back(digits[byte >> 4]);
    out.push_back(digits[byte & 15]);
  }
}

void append_escaped(std::string_view text, Buffer& out) {
  constexpr std::string_view special = "\\\n\r\t";
  char* const start = out.room(2 * text.size());
  if (!copy_finds(text, start, [](Lanes c) { return ((c >= '\t') & (c <= '\r')) | (c == '\\'); }))
    return out.resize(out.size() + text.size());
  char* at = start;
  for (char c : text) {
    if (static_cast<unsigned char>(c) <= '\r' || c == '\\') [[unlikely]] {
      if (const std::size_t which = special.find(c); which != std::string_view::npos) {
        *at++ = '\\';
        c = "\\nrt"[which];
      }
    }
    *at++ = c;
  }
  out.resize(out.size() + (at - start));
}

void put_int32(std::int64_t number, char* at) {
  const std::uint32_t bytes = htonl(static_cast<std::uint32_t>(number));
  std::memcpy(at, &bytes, sizeof bytes);
}

void append_int32(std::int64_t number, Buffer& out) {
  put_int32(number, out.room(sizeof(std::int32_t)));
  out.resize(out.size() + sizeof(std::int32_t));
}

void append_line(const Shape& shape, std::span<const Value> row, Buffer& out) {
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (row[i].is_null()) {
      out.append("\\N");
    } else if (shape[i]->type == Column::Type::binary) {
      out.push_back('\\');
      append_hex(row[i].text(), out);
    } else if (row[i].has_text()) {
      append_escaped(row[i].text(), out);
    } else {
      row[i].append_text(out);
    }
    out.push_back(i + 1 == shape.size() ? '\n' : '\t');
  }
}

}  // namespace

std::string_view TabLines::next() {
  constexpr std::size_t piece_size = 64 << 10;
  piece_.resize(0);
  for (; !values_.empty() && piece_.size() < piece_size; values_ = values_.subspan(shape_.size()))
    append_line(shape_, values_, piece_);
  return piece_.view();
}

std::vector<Buffer> to_text_arrays(const Shape& shape, std::span<const Value> values) {
  constexpr std::int64_t text_oid = 25;
  std::vector<Buffer> arrays(shape.size());
  for (std::size_t column = 0; column < shape.size(); ++column) {
    Buffer& out = arrays[column];
    // The dimensions, whether there may be nulls, the items' type, their count and the first one's index.
    for (const std::int64_t number :
         std::array<std::int64_t, 5>{1, 1, text_oid, std::ssize(values) / std::ssize(shape), 1})
      append_int32(number, out);
    for (std::size_t i = column; i < values.size(); i += shape.size()) {
      append_int32(-1, out);
      if (values[i].is_null()) continue;
      const std::size_t start = out.size();
      shape[column]->type == Column::Type::binary ? append_hex(values[i].text(), out)
                                                  : values[i].append_text(out);
      put_int32(static_cast<std::int64_t>(out.size() - start), out.data() + start - sizeof(std::int32_t));
    }
  }
  return arrays;
}

}  // namespace outfall::sql
