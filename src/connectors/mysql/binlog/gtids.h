#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/mysql/binlog/event.h"

namespace outfall::mysql {

// The name that a transaction has on every server that holds it.
struct Gtid {
  // What counts the transactions: in MySQL a server's UUID and a tag, in MariaDB a domain and a server.
  struct Series {
    bool is_mariadb = false;
    std::array<unsigned char, 16> uuid{};
    std::string tag;
    std::uint32_t domain = 0;
    std::uint32_t server = 0;

    auto operator<=>(const Series&) const = default;
  };

  Series series;
  std::uint64_t number = 0;

  // From the event that starts a transaction, unless that is anonymous.
  [[nodiscard]] static Gtid of(const Event& event);
  [[nodiscard]] std::string text() const;
};

// MySQL's set of transactions, or MariaDB's list of the last ones.
class GtidSet {
 public:
  // Empty if it is malformed.
  [[nodiscard]] static std::optional<GtidSet> parse(std::string_view text);

  // In MariaDB, it takes the place of its domain's last.
  void add(const Gtid& gtid);
  [[nodiscard]] bool contains(const GtidSet& other) const;
  [[nodiscard]] std::string text() const;
  // As COM_BINLOG_DUMP_GTID takes it.
  [[nodiscard]] std::string encoded() const;

 private:
  struct Range {
    std::uint64_t first;
    std::uint64_t last;
  };

  bool add_text(const std::string& text);
  void add(const Gtid::Series& series, Range range);

  std::map<Gtid::Series, std::vector<Range>> ranges_;  // Sorted, with gaps between them.
};

// Appends a number of `bytes` bytes, lowest first.
void put_number(std::uint64_t number, std::size_t bytes, std::string& out);

}  // namespace outfall::mysql
