#include "connectors/mysql/binlog/event.h"

#include <libdeflate.h>

#include <memory>

#include "base/endian.h"
#include "connectors/mysql/binlog/wire.h"

namespace outfall::mysql {

Event::Event(std::string_view whole) : bytes(whole) {
  ByteCursor in(whole);
  seconds = take_number(in, 4);
  type = static_cast<Type>(take_number(in, 1));
  server_id = take_number(in, 4);
  size = take_number(in, 4);
  end = take_number(in, 4);
  flags = take_number(in, 2);
  body = in.rest();
}

bool Event::has_rows() const {
  const auto within = [&](Type first, Type last) { return type >= first && type <= last; };
  return within(Type::write_rows_v1, Type::delete_rows_v1) || within(Type::write_rows, Type::delete_rows) ||
         within(Type::compressed_write_rows_v1, Type::compressed_delete_rows) ||
         type == Type::partial_update_rows;
}

Query::Query(const Event& event, Buffer& scratch) {
  ByteCursor in(event.body);
  in.bytes(8);  // The thread, and the time taken.
  const std::size_t database_size = take_number(in, 1);
  in.bytes(2);  // The error.
  const std::size_t status_size = take_number(in, 2);
  if (event.type == Event::Type::execute_load) in.bytes(13);
  status = in.bytes(status_size);
  database = in.bytes(database_size);
  in.bytes(1);
  sql = event.type == Event::Type::compressed_query ? inflate(in.rest(), scratch) : in.rest();
}

// Both servers write these variables first, and the others cannot be stepped over without knowing each.
Query::Dialect Query::dialect() const {
  enum Variable { flags = 0, sql_mode = 1, auto_increment = 3, charsets = 4, catalog = 6 };
  constexpr std::uint64_t no_backslash_escapes = 1 << 20;
  Dialect dialect;
  for (ByteCursor in(status); !in.empty();) {
    const std::uint64_t variable = take_number(in, 1);
    if (variable == flags || variable == auto_increment) {
      in.bytes(4);
    } else if (variable == sql_mode) {
      dialect.backslash_escapes = (take_number(in, 8) & no_backslash_escapes) == 0;
    } else if (variable == catalog) {
      in.bytes(take_number(in, 1));
    } else {
      if (variable == charsets) dialect.collation = take_number(in, 2);
      break;
    }
  }
  return dialect;
}

std::string_view inflate(std::string_view stored, Buffer& scratch) {
  constexpr std::size_t best_ratio = 1032;
  constexpr unsigned has_no_zlib_header = 8;
  ByteCursor in(stored);
  const std::uint64_t flags = take_number(in, 1);
  require(flags >> 4 == 8, "it is compressed by an unknown method");
  const std::uint64_t size = big_endian(in.bytes(flags & 7));
  require(size <= largest_event && size <= best_ratio * stored.size(),
          "its compressed data has a false size");

  thread_local const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
      library(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!library) throw std::bad_alloc();
  const auto decompress =
      (flags & has_no_zlib_header) != 0 ? libdeflate_deflate_decompress : libdeflate_zlib_decompress;
  char* const into = scratch.room(size + 1);
  require(decompress(library.get(), in.rest().data(), in.rest().size(), into, size, nullptr) ==
              LIBDEFLATE_SUCCESS,
          "its compressed data is damaged");
  return {into, size};
}

}  // namespace outfall::mysql
