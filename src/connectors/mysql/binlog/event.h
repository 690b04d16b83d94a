#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "outfall/bytes.h"

namespace outfall::mysql {

// A point in one server's binlog.
struct Place {
  std::string file;
  std::uint64_t offset = 0;

  bool operator==(const Place&) const = default;
  // A file's number gains a digit after 999999.
  [[nodiscard]] bool reaches(const Place& other) const {
    if (file.size() != other.file.size()) return file.size() > other.file.size();
    return file == other.file ? offset >= other.offset : file > other.file;
  }
  [[nodiscard]] std::string shown() const { return file + ':' + std::to_string(offset); }
};

// Where a file's first event is.
inline constexpr std::uint64_t first_offset = 4;
// The server's own limit on an event or a value.
inline constexpr std::size_t largest_event = std::size_t{1} << 30;

struct Event {
  enum class Type : std::uint8_t {
    query = 2,
    stop = 3,
    rotate = 4,
    int_variable = 5,
    append_block = 9,
    delete_file = 11,
    random_seed = 13,
    user_variable = 14,
    format_description = 15,
    xid = 16,
    begin_load = 17,
    execute_load = 18,
    table_map = 19,
    write_rows_v1 = 23,
    update_rows_v1 = 24,
    delete_rows_v1 = 25,
    incident = 26,
    heartbeat = 27,
    ignorable = 28,
    rows_query = 29,
    write_rows = 30,
    update_rows = 31,
    delete_rows = 32,
    gtid = 33,
    anonymous_gtid = 34,
    previous_gtids = 35,
    transaction_context = 36,
    view_change = 37,
    xa_prepare = 38,
    partial_update_rows = 39,
    transaction_payload = 40,
    tagged_gtid = 42,
    // MariaDB's own.
    annotate_rows = 160,
    checkpoint = 161,
    mariadb_gtid = 162,
    gtid_list = 163,
    start_encryption = 164,
    compressed_query = 165,
    compressed_write_rows_v1 = 166,
    compressed_update_rows_v1 = 167,
    compressed_delete_rows_v1 = 168,
    compressed_write_rows = 169,
    compressed_update_rows = 170,
    compressed_delete_rows = 171,
  };

  static constexpr std::size_t header_size = 19;
  static constexpr unsigned artificial = 0x20;
  static constexpr unsigned may_be_ignored = 0x80;

  // `whole` has no checksum.
  explicit Event(std::string_view whole);

  [[nodiscard]] bool has_rows() const;
  [[nodiscard]] bool has_statement() const {
    return type == Type::query || type == Type::compressed_query || type == Type::execute_load;
  }

  std::string_view bytes;
  std::uint32_t seconds;
  Type type;
  std::uint32_t server_id;
  std::uint32_t size;  // With any checksum.
  std::uint32_t end;   // The low bits of the next event's offset; zero if it has no place of its own.
  unsigned flags;
  std::string_view body;
};

// An event that `has_statement`.
struct Query {
  // `sql` may point into `scratch`.
  Query(const Event& event, Buffer& scratch);

  // How its client wrote it.
  struct Dialect {
    std::uint64_t collation = 0;  // Zero if it is not given.
    bool backslash_escapes = true;
  };
  [[nodiscard]] Dialect dialect() const;

  std::string_view status;
  std::string_view database;
  std::string_view sql;
};

// What MariaDB has compressed, in an event or a column: a byte of flags, the size, and deflate's stream.
[[nodiscard]] std::string_view inflate(std::string_view stored, Buffer& scratch);

}  // namespace outfall::mysql
