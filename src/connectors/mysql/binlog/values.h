#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "connectors/mysql/table.h"

// The values of a binlog's rows, as JSON. Damage is a Failure.
namespace outfall::mysql {

void append_binlog_value(const Column& column, Cell cell, Buffer& out);

[[nodiscard]] unsigned decimal_size(unsigned precision, unsigned scale);
// Takes `decimal_size` bytes.
void append_decimal(std::string_view bytes, unsigned precision, unsigned scale, Buffer& out);

// A DATE, DATETIME or TIME in the fields of bits that MySQL packs it in.
struct PackedTime {
  bool negative;
  std::uint64_t fields;
  std::uint64_t microseconds;
};
void append_time(Column::Kind kind, const PackedTime& time, unsigned scale, Buffer& out);

// Takes 16 bytes.
[[nodiscard]] std::string uuid_text(std::string_view bytes);

}  // namespace outfall::mysql
