#include "connectors/mysql/binlog/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cmath>

#include "base/base64.h"
#include "base/endian.h"
#include "connectors/mysql/binlog/event.h"
#include "connectors/mysql/binlog/json_document.h"
#include "connectors/mysql/binlog/wire.h"
#include "connectors/mysql/json_text.h"

namespace outfall::mysql {
namespace {

using Kind = Column::Kind;

// A decimal is stored in groups of nine digits, counted from its point.
constexpr unsigned group_digits = 9;
constexpr std::array<unsigned, group_digits + 1> group_sizes{0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
constexpr std::array<std::uint32_t, group_digits + 1> powers_of_ten{
    1, 10, 100, 1000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};

char* put_digits(std::uint64_t number, unsigned digits, char* at) {
  require(number < powers_of_ten[digits], "a number or a time in it has too many digits");
  auto rest = static_cast<std::uint32_t>(number);
  for (unsigned i = digits; i > 0; --i, rest /= 10) at[i - 1] = static_cast<char>('0' + rest % 10);
  return at + digits;
}

char* put_part(char separator, std::uint64_t number, char* at) {
  *at = separator;
  return put_digits(number, 2, at + 1);
}

std::uint64_t date_fields(std::uint64_t year, std::uint64_t month, std::uint64_t day) {
  return ((year * 13 + month) << 5 | day) << 17;
}

std::uint64_t microseconds_of(std::uint64_t fraction, std::size_t bytes) {
  return fraction * powers_of_ten[6 - 2 * bytes];
}

// A TIME or a DATETIME, with its fraction, is one number that is offset so that its bytes sort.
PackedTime unpack_time(Cell cell, std::size_t whole_size) {
  const std::size_t fraction_size = cell.size() - whole_size;
  const std::uint64_t stored = big_endian(cell);
  const std::uint64_t zero = std::uint64_t{1} << (8 * cell.size() - 1);
  const std::uint64_t size = stored < zero ? zero - stored : stored - zero;
  const std::uint64_t fields = size >> 8 * fraction_size;
  return {stored < zero, fields, microseconds_of(size - (fields << 8 * fraction_size), fraction_size)};
}

PackedTime unpack_timestamp(Cell cell) {
  constexpr std::uint64_t day = 86'400;
  const std::uint64_t seconds = big_endian(cell.substr(0, 4));
  const std::uint64_t microseconds = microseconds_of(big_endian(cell.substr(4)), cell.size() - 4);
  if (seconds == 0 && microseconds == 0) return {};
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(seconds / day))};
  const std::uint64_t clock = seconds % day / 3600 << 12 | seconds % 3600 / 60 << 6 | seconds % 60;
  return {false,
          date_fields(static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                      static_cast<unsigned>(date.day())) |
              clock,
          microseconds};
}

template <class Real>
void append_real(Real real, Buffer& out) {
  require(std::isfinite(real), "a number in it is not finite");
  append_number(real, out);
}

// The binlog leaves out the zeros at the end of a BINARY.
std::string padded(Cell cell, std::size_t size) {
  require(cell.size() <= size, "a value in it is longer than its column");
  std::string bytes(cell);
  bytes.resize(size);
  return bytes;
}

std::string inet4_text(std::string_view bytes) {
  const auto part = [&](std::size_t at) { return static_cast<unsigned char>(bytes[at]); };
  return fmt::format("{}.{}.{}.{}", part(0), part(1), part(2), part(3));
}

// Unlike inet_ntop, MariaDB shortens a single zero too.
std::string inet6_text(std::string_view bytes) {
  constexpr std::size_t words = 8;
  const auto word = [&](std::size_t at) { return big_endian(bytes.substr(2 * at, 2)); };
  std::size_t gap = words;
  std::size_t gap_size = 0;
  for (std::size_t start = 0, end = 0; start < words; start = ++end) {
    while (end < words && word(end) == 0) ++end;
    if (end - start > gap_size) std::tie(gap, gap_size) = std::pair(start, end - start);
  }
  if (gap == 0 && (gap_size == 6 || (gap_size == 5 && word(5) == 0xffff)))
    return (gap_size == 6 ? "::" : "::ffff:") + inet4_text(bytes.substr(12));
  std::string text;
  for (std::size_t at = 0; at < words; at += at == gap ? gap_size : 1) {
    const bool follows_word = at > 0 && at != gap + gap_size;
    text += at == gap ? "::" : fmt::format("{}{:x}", follows_word ? ":" : "", word(at));
  }
  return text;
}

// SELECT cannot show an empty member, so neither does this.
void append_set(const Column& column, std::uint64_t bits, Buffer& out) {
  require(static_cast<std::size_t>(std::bit_width(bits)) <= column.members.size(),
          "a SET has an unknown member");
  out.push_back('[');
  const std::size_t start = out.size();
  for (; bits != 0; bits &= bits - 1) {
    const std::string& member = column.members[std::countr_zero(bits)];
    if (member == R"("")") continue;
    if (out.size() > start) out.push_back(',');
    out.append(member);
  }
  out.push_back(']');
}

void append_bytes(const Column& column, Cell cell, Buffer& out) {
  Buffer scratch;
  if (column.compressed && !cell.empty()) cell = cell[0] == 0 ? cell.substr(1) : inflate(cell, scratch);
  if (column.kind == Kind::text) return append_string(column.collation.charset->to_utf8(cell), out);
  cell.size() < column.size ? append_base64(padded(cell, column.size), out) : append_base64(cell, out);
}

}  // namespace

unsigned decimal_size(unsigned precision, unsigned scale) {
  const auto size = [](unsigned digits) {
    return digits / group_digits * 4 + group_sizes[digits % group_digits];
  };
  return size(precision - scale) + size(scale);
}

// The first bit is set unless it is negative, and then all the others are inverted.
void append_decimal(std::string_view bytes, unsigned precision, unsigned scale, Buffer& out) {
  const bool negative = (bytes[0] & 0x80) == 0;
  std::array<char, 1 + 255> digits;
  char* end = digits.data();
  *end++ = '0';
  std::size_t used = 0;
  const auto take_group = [&](unsigned count) {
    std::uint64_t number = 0;
    for (unsigned left = group_sizes[count]; left > 0; --left, ++used)
      number = number << 8 |
               static_cast<std::uint8_t>(bytes[used] ^ (negative ? 0xff : 0) ^ (used == 0 ? 0x80 : 0));
    end = put_digits(number, count, end);
  };
  take_group((precision - scale) % group_digits);
  for (unsigned left = (precision - scale) / group_digits + scale / group_digits; left > 0; --left)
    take_group(group_digits);
  take_group(scale % group_digits);

  char* const point = end - scale;
  char* const first = std::find_if(digits.data(), end, [](char digit) { return digit != '0'; });
  if (negative && first != end) out.push_back('-');
  out.append({std::min(first, point - 1), point});
  if (scale == 0) return;
  out.push_back('.');
  out.append({point, end});
}

void append_time(Column::Kind kind, const PackedTime& time, unsigned scale, Buffer& out) {
  constexpr std::size_t longest = 32;
  char* const start = out.room(longest);
  char* at = start;
  *at++ = '"';
  if (kind == Kind::time) {
    const std::uint64_t hours = time.fields >> 12;
    if (time.negative) *at++ = '-';
    at = put_digits(hours, hours < 100 ? 2 : 3, at);
  } else {
    const std::uint64_t months = time.fields >> 22;
    at = put_part('-', time.fields >> 17 & 31, put_part('-', months % 13, put_digits(months / 13, 4, at)));
    if (kind != Kind::date) at = put_part(' ', time.fields >> 12 & 31, at);
  }
  if (kind != Kind::date) at = put_part(':', time.fields & 63, put_part(':', time.fields >> 6 & 63, at));
  if (kind != Kind::date && scale > 0) {
    *at++ = '.';
    at = put_digits(time.microseconds, 6, at) - (6 - scale);
  }
  *at++ = '"';
  out.resize(out.size() + (at - start));
}

std::string uuid_text(std::string_view bytes) {
  const auto part = [&](std::size_t at, std::size_t size) { return big_endian(bytes.substr(at, size)); };
  return fmt::format("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", part(0, 4), part(4, 2), part(6, 2), part(8, 2),
                     part(10, 6));
}

void append_binlog_value(const Column& column, Cell cell, Buffer& out) {
  switch (column.kind) {
    case Kind::integer:
      return column.is_unsigned ? append_number(little_endian(cell), out)
                                : append_number(signed_little_endian(cell), out);
    case Kind::year:
      return append_number(cell[0] == 0 ? 0 : 1900 + little_endian(cell), out);
    case Kind::bit:
      return append_number(big_endian(cell), out);
    case Kind::decimal:
      return append_decimal(cell, column.precision, column.scale, out);
    case Kind::float32:
      return append_real(std::bit_cast<float>(static_cast<std::uint32_t>(little_endian(cell))), out);
    case Kind::float64:
      return append_real(std::bit_cast<double>(little_endian(cell)), out);
    case Kind::date: {
      const std::uint64_t date = little_endian(cell);
      return append_time(Kind::date, {false, date_fields(date >> 9, date >> 5 & 15, date & 31), 0}, 0, out);
    }
    case Kind::time:
    case Kind::datetime:
      return append_time(column.kind, unpack_time(cell, column.kind == Kind::time ? 3 : 5), column.scale,
                         out);
    case Kind::timestamp:
      return append_time(column.kind, unpack_timestamp(cell), column.scale, out);
    case Kind::text:
    case Kind::binary:
      return append_bytes(column, cell, out);
    case Kind::enumeration: {
      const std::uint64_t number = little_endian(cell);
      require(number <= column.members.size(), "an ENUM has an unknown member");
      return out.append(number == 0 ? std::string_view(R"("")") : column.members[number - 1]);
    }
    case Kind::set:
      return append_set(column, little_endian(cell), out);
    case Kind::json:
      return append_json_document(cell, out);
    case Kind::uuid:
      return append_string(uuid_text(padded(cell, column.size)), out);
    case Kind::inet4:
      return append_string(inet4_text(padded(cell, column.size)), out);
    case Kind::inet6:
      return append_string(inet6_text(padded(cell, column.size)), out);
  }
}

}  // namespace outfall::mysql
