#include "connectors/mysql/testing/decode.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "connectors/mysql/binlog/change_reader.h"
#include "connectors/mysql/binlog/wire.h"
#include "connectors/mysql/json_text.h"
#include "connectors/mysql/testing/samples.h"

namespace outfall::mysql {
namespace {

class FakeCatalog final : public Catalog {
 public:
  explicit FakeCatalog(bool is_mariadb) : is_mariadb_(is_mariadb) {}

  [[nodiscard]] bool is_mariadb() const override { return is_mariadb_; }
  [[nodiscard]] bool folds_names() const override { return false; }
  [[nodiscard]] std::string declared_type(const TableName& /*table*/, const std::string& column) override {
    return column;
  }
  // Each character of a set that is not UTF-8 becomes its size in bytes.
  [[nodiscard]] Collation collation(std::uint64_t id) override {
    static const std::vector<std::string> names{"utf8mb4", "latin1", "utf16",   "utf16le", "utf32",
                                                "ucs2",    "gbk",    "gb18030", "sjis",    "ujis"};
    const std::string name = id == binary_collation ? "binary" : names[id % names.size()];
    const auto ask = [](const std::vector<std::string_view>& characters) {
      std::vector<std::string> sizes;
      sizes.reserve(characters.size());
      for (const std::string_view character : characters) sizes.push_back(std::to_string(character.size()));
      return sizes;
    };
    return {name, &charsets_.try_emplace(name, name, ask).first->second};
  }

 private:
  bool is_mariadb_;
  std::map<std::string, Charset> charsets_;
};

std::string list_of(const Table& table, Cells row) {
  Buffer json;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    json.push_back(i == 0 ? '[' : ',');
    const std::size_t start = json.size();
    is_null(row[i]) ? json.append("null") : table.append_value(table.columns[i], row[i], json);
    if (Buffer text; json.view()[start] == '"') append_unescaped(json.view().substr(start), text);
  }
  json.push_back(']');
  if (!is_utf8(json.view()) || std::ranges::any_of(json.view(), [](unsigned char c) { return c < ' '; }))
    throw std::logic_error("a value is not UTF-8 on one line");
  return std::string(json.view());
}

void add_changes(ChangeReader& reader, std::vector<std::string>& decoded) try {
  while (const Changes* const changes = reader.next()) {
    if (!changes->table) decoded.push_back(changes->sql);
    for (std::size_t change = 0; changes->table && change < changes->count; ++change) {
      for (const Cells row : {changes->before(change), changes->after(change)}) {
        if (!row.empty()) decoded.push_back(list_of(*changes->table, row));
      }
    }
  }
} catch (const Failure& failure) {
  reader.refuse(failure);
}

}  // namespace

std::vector<std::string> decode(std::string_view events, bool is_mariadb) {
  constexpr std::size_t size_at = 9;
  FakeCatalog catalog(is_mariadb);
  const TableFilter everything;
  Assembler assembler(everything, 1 << 20);
  ChangeReader reader(catalog, everything, true);
  std::vector<std::string> decoded;
  while (events.size() >= Event::header_size) {
    // A copy, so that a sanitizer sees a read past its end.
    const std::string_view bytes = events.substr(0, little_endian(events.substr(size_at, 4)));
    const std::vector<char> event(bytes.begin(), bytes.end());
    events.remove_prefix(event.size());
    if (Transaction* const transaction = assembler.add({event.data(), event.size()})) {
      static_cast<void>(transaction->name());
      reader.start(*transaction);
      add_changes(reader, decoded);
    }
  }
  return decoded;
}

}  // namespace outfall::mysql
