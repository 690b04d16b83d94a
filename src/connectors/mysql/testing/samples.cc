#include "connectors/mysql/testing/samples.h"

#include <libdeflate.h>
#include <zstd.h>

#include <bit>

#include "base/text.h"
#include "connectors/mysql/binlog/event.h"
#include "connectors/mysql/binlog/gtids.h"

namespace outfall::mysql {
namespace {

using namespace std::string_literals;
using Type = Event::Type;

constexpr unsigned utf8_collation = 10;
constexpr unsigned utf16_collation = 12;
constexpr unsigned sjis_collation = 18;

std::string number(std::uint64_t value, std::size_t bytes) {
  std::string out;
  put_number(value, bytes, out);
  return out;
}

std::string counted(const std::string& bytes) { return '\xfc' + number(bytes.size(), 2) + bytes; }

// MariaDB's framing of one block of deflate that is stored as it is.
std::string deflated(const std::string& bytes) {
  const std::string size = number(bytes.size(), 2);
  return "\x8a"s + size[1] + size[0] + '\1' + size + number(~bytes.size(), 2) + bytes;
}

std::string prefixed(const std::string& bytes, std::size_t length_bytes) {
  return number(bytes.size(), length_bytes) + bytes;
}

struct SampleColumn {
  std::string name;
  unsigned type;
  std::string metadata;
  std::string value;
  std::string json;
  unsigned collation = 0;
};

std::vector<SampleColumn> common_columns() {
  return {{"tiny", 1, "", "\xff", "255"},
          {"medium", 9, "", "\0\0\x80"s, "-8388608"},
          {"year", 13, "", "\x7e", "2026"},
          {"float", 4, "\4", number(std::bit_cast<std::uint32_t>(0.1F), 4), "0.1"},
          {"double", 5, "\x08", number(std::bit_cast<std::uint64_t>(-2.5), 8), "-2.5"},
          {"decimal", 246, "\x0e\4", "\x7e\xf2\x04\xc7\x2d\xfb\x2d", "-1234567890.1234"},
          {"bit", 16, "\1\1", "\1\2", "258"},
          {"date", 10, "", number(2026 << 9 | 3 << 5 | 1, 3), R"("2026-03-01")"},
          {"time", 19, "\2", "\x7f\xff\xfe\xce", R"("-00:00:01.50")"},
          {"timestamp", 17, "\1", "\0\0\0\x3d\x0a"s, R"("1970-01-01 00:01:01.1")"},
          {"datetime", 18, "\0"s, "\x80\0\0\0\0"s, R"("0000-00-00 00:00:00")"},
          {"varchar", 15, "\0\1"s, prefixed("é\n\xed\xa0\x80\xff", 2), R"("é\n\ud800?")", utf8_collation},
          {"char", 254, "\xfe\x08", prefixed("\xd8\0\xdc\0\0a"s, 1), R"("42")", utf16_collation},
          {"text", 252, "\3", prefixed("\x81\x5c\xb1", 3), R"("21")", sjis_collation},
          {"binary", 254, "\xfe\3", prefixed("a", 1), R"("YQAA")", binary_collation},
          {"set", 254, "\xf8\1", "\3", R"(["a","b"])"},
          {"enum", 254, "\xf7\1", "\2", R"("b")"}};
}

std::vector<SampleColumn> mariadb_columns() {
  return {{"uuid", 254, "\xfe\x10", prefixed("\xab", 1), R"("ab000000-0000-0000-0000-000000000000")",
           binary_collation},
          {"inet6", 254, "\xfe\x10", prefixed("\0\1"s, 1), R"("1::")", binary_collation},
          {"inet4", 254, "\xfe\4", prefixed("\x0a", 1), R"("10.0.0.0")", binary_collation},
          {"geometry", 255, "\4", prefixed("abc", 4), R"("YWJj")", binary_collation},
          {"compressed", 141, "\xff\0"s, prefixed(deflated("abc"), 1), R"("abc")", utf8_collation}};
}

std::vector<SampleColumn> json_columns() {
  const std::string list = "\3\0\x15\0"s + "\5\xff\xff" + "\4\1\0"s + "\x0b\x0d\0"s +
                           number(std::bit_cast<std::uint64_t>(1e20), 8);
  const std::string object = "\1\0"s + number(12 + list.size(), 2) + "\x0b\0\1\0\2\x0c\0k"s + list;
  const auto column = [](const std::string& document, const std::string& json) {
    return SampleColumn{"json", 245, "\4", prefixed(document, 4), json};
  };
  return {column('\0' + object, R"({"k": [-1, true, 1e20]})"), column("\x0c\2a\b", R"("a\b")"),
          column("\x0f\xf6\4\3\2\x81\x32", "1.50"),
          column("\x0f\x0b\x08" + number(1 << 24, 8), R"("00:00:01.000000")"),
          column("\x0f\xfc\1a", R"("base64:type252:YQ==")")};
}

class SampleWriter {
 public:
  SampleWriter(bool is_mariadb, bool with_checksums) : sample_{is_mariadb} {
    add(Type::rotate, number(first_offset, 8) + "binlog.000001");
    offset_ = first_offset;
    add(Type::format_description, std::string(57, 0) + static_cast<char>(with_checksums));
    with_checksums_ = with_checksums;
  }

  [[nodiscard]] const Sample& sample() const { return sample_; }

  void add(Type type, const std::string& body) {
    const std::size_t size = Event::header_size + body.size() + (with_checksums_ ? 4 : 0);
    offset_ += size;
    const std::string event = number(1, 4) + static_cast<char>(type) + number(1, 4) + number(size, 4) +
                              number(offset_, 4) + number(0, 2) + body;
    sample_.events += event;
    if (with_checksums_) sample_.events += number(libdeflate_crc32(0, event.data(), event.size()), 4);
  }

  void start(bool one_statement) {
    if (sample_.is_mariadb)
      return add(Type::mariadb_gtid, number(7, 8) + number(0, 4) + number(one_statement, 7));
    add(Type::gtid, std::string(17, 1) + number(7, 8));
    if (!one_statement) query("BEGIN");
  }

  void query(const std::string& sql, bool compressed = false) {
    const std::string status = '\1' + number(0, 8) + '\4' + number(utf8_collation, 6);
    add(compressed ? Type::compressed_query : Type::query,
        number(0, 8) + "\4\0\0"s + prefixed(status, 2) + "shop\0"s + (compressed ? deflated(sql) : sql));
  }

  // One row, or for an update the same twice. Returns its JSON.
  std::string rows(Type type, const std::vector<SampleColumn>& columns, int images) {
    describe(columns);
    const std::size_t bitmap = (columns.size() + 7) / 8;
    std::string row(bitmap, 0);
    std::vector<std::string> values;
    for (const SampleColumn& column : columns) {
      row += column.value;
      values.push_back(column.json);
    }
    if (images == 2) row += row;
    add(type, number(1, 8) + (sample_.is_mariadb ? "" : number(2, 2)) + number(columns.size(), 1) +
                  std::string(images * bitmap, '\xff') +
                  (type >= Type::compressed_write_rows_v1 ? deflated(row) : row));
    return '[' + join(values, ",") + ']';
  }

  void expect(const std::string& decoded, int times = 1) {
    sample_.decoded.insert(sample_.decoded.end(), times, decoded);
  }

  // Moves the events that `write` adds into a compressed one.
  template <class Write>
  void compress(const Write& write) {
    std::string outer = std::exchange(sample_.events, {});
    const auto before = std::pair(offset_, std::exchange(with_checksums_, false));
    write();
    std::string packed(ZSTD_compressBound(sample_.events.size()), 0);
    packed.resize(
        ZSTD_compress(packed.data(), packed.size(), sample_.events.data(), sample_.events.size(), -100));
    sample_.events = std::move(outer);
    std::tie(offset_, with_checksums_) = before;
    add(Type::transaction_payload, "\2\1\0\0"s + packed);
  }

 private:
  void describe(const std::vector<SampleColumn>& columns) {
    std::string types;
    std::string metadata;
    std::string names;
    std::string collations;
    for (const SampleColumn& column : columns) {
      types += static_cast<char>(column.type);
      metadata += column.metadata;
      names += counted(column.name);
      if (column.collation != 0) collations += static_cast<char>(column.collation);
    }
    std::string extras = '\4' + counted(names) + '\3' + counted(collations) + '\x08' + counted("\0"s);
    if (columns[0].name == "tiny") {
      const std::string members = counted("\2\1a\1b");
      extras += '\1' + counted("\xa0") + '\x0a' + counted(number(utf8_collation, 1)) + '\5' + members + '\6' +
                members;
    }
    add(Type::table_map, number(1, 8) + "\4shop\0\1t\0"s + counted(types) + counted(metadata) +
                             std::string((columns.size() + 7) / 8, '\xff') + extras);
  }

  Sample sample_;
  bool with_checksums_ = true;
  std::size_t offset_ = 0;
};

Sample of_columns(bool is_mariadb, bool with_checksums, Type type, const std::vector<SampleColumn>& columns) {
  const int images = type == Type::update_rows || type == Type::compressed_update_rows_v1 ? 2 : 1;
  SampleWriter binlog(is_mariadb, with_checksums);
  binlog.start(false);
  binlog.expect(binlog.rows(type, columns, images), images);
  binlog.add(Type::xid, number(1, 8));
  return binlog.sample();
}

Sample of_statements(bool with_checksums) {
  SampleWriter binlog(true, with_checksums);
  for (const std::string sql : {"/*!1 ALTER */ TABLE `a``b` COMMENT 'c\\'', RENAME TO d.e -- f\n",
                                "RENAME TABLE a TO b, c TO d", "CREATE OR REPLACE DATABASE x"}) {
    binlog.start(true);
    binlog.query(sql, sql[0] == 'R');
    binlog.expect(sql);
  }
  binlog.start(false);
  binlog.expect(binlog.rows(Type::write_rows_v1, {{"a", 10, "", number(0, 3), R"("0000-00-00")"}}, 1));
  binlog.query("SAVEPOINT `s`");
  binlog.rows(Type::write_rows_v1, {{"a", 10, "", number(1, 3)}}, 1);
  binlog.query("ROLLBACK TO S");
  binlog.query("XA END X'61',X'',1");
  binlog.add(Type::xa_prepare, number(0, 8));
  binlog.start(true);
  binlog.query("XA COMMIT X'61',X'',1");
  return binlog.sample();
}

Sample of_payload(bool with_checksums) {
  SampleWriter binlog(false, with_checksums);
  binlog.add(Type::tagged_gtid, "\2\x40\0\0\0\2"s + std::string(16, 2) + "\4\x04\6\2t");
  binlog.compress([&] {
    binlog.query("BEGIN");
    binlog.expect(binlog.rows(Type::delete_rows, json_columns(), 1));
    binlog.query("COMMIT");
  });
  return binlog.sample();
}

}  // namespace

std::vector<Sample> samples(bool with_checksums) {
  return {of_columns(true, with_checksums, Type::write_rows_v1, common_columns()),
          of_columns(false, with_checksums, Type::update_rows, common_columns()),
          of_columns(true, with_checksums, Type::compressed_update_rows_v1, mariadb_columns()),
          of_columns(false, with_checksums, Type::write_rows, json_columns()),
          of_statements(with_checksums),
          of_payload(with_checksums)};
}

}  // namespace outfall::mysql
