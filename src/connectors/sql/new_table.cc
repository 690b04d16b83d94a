#include "connectors/sql/new_table.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>

#include "base/text.h"
#include "connectors/sql/cells.h"
#include "connectors/sql/digits.h"
#include "outfall/error.h"

namespace outfall::sql {
namespace {

// Every database has room for so many.
constexpr std::size_t most_columns = 1000;

// What the values of one field have been.
class Evidence {
 public:
  Evidence(std::string_view field, Column::Role role) : column_{.name = std::string(field), .role = role} {}

  void add(const Value& value) {
    using enum Value::Type;
    const bool adds = column_.role == Column::Role::add;
    if (value.type() == boolean) booleans_ = true;
    if (value.type() == real) fractions_ = true;
    if (value.type() == text && !adds) texts_ = true;
    if (value.type() == integer) add_integer(value.integer());
    if (value.type() != json && (value.type() != text || !adds)) return;

    const std::string_view number = trim(value.text());
    if (const auto whole = parse_integer(number)) return add_integer(*whole);
    const std::optional<Digits> digits = Digits::of(number);
    if (!digits) {
      nested_ = true;
      return;
    }
    fractions_ = true;
    // Sums of what was written in decimal, as money is, stay exact.
    if (adds || !held_exactly<double>(number, *digits)) beyond_double_ = true;
  }

  [[nodiscard]] Column column() const {
    Column column = column_;
    column.type = type();
    return column;
  }

 private:
  void add_integer(std::int64_t integer) {
    constexpr std::int64_t largest_in_double = std::int64_t{1} << 53;
    integers_ = true;
    if (integer > largest_in_double || integer < -largest_in_double) beyond_double_ = true;
  }

  [[nodiscard]] Column::Type type() const {
    using enum Column::Type;
    const Column::Type number = !fractions_ ? integer : beyond_double_ ? decimal : real;
    if (column_.role == Column::Role::add) return number;
    const bool numbers = integers_ || fractions_;
    if (texts_ || std::ranges::count(std::array{numbers, booleans_, nested_}, true) != 1) return text;
    if (column_.role == Column::Role::key && nested_) return text;
    return numbers ? number : booleans_ ? boolean : json;
  }

  Column column_;
  bool booleans_ = false;
  bool integers_ = false;
  bool fractions_ = false;
  bool beyond_double_ = false;
  bool texts_ = false;
  bool nested_ = false;
};

class Design {
 public:
  Design(const SqlOptions& options, const Database& database) : options_(options), database_(database) {
    // The primary key is in the order that the user gave.
    for (const std::string& field : options.key) find(field);
  }

  void add(std::span<const Cell> cells) {
    last_row_.resize(cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      auto& [field, evidence] = last_row_[i];
      if (evidence == nullptr || field != cells[i].field)
        last_row_[i] = {std::string(cells[i].field), find(cells[i].field)};
      if (evidence != nullptr) evidence->add(cells[i].value);
    }
  }

  [[nodiscard]] Table finish() {
    for (const std::string& field : options_.add) find(field);
    Table table{.shown = options_.table.shown()};
    for (const Evidence& evidence : evidence_) table.columns.push_back(evidence.column());
    return table;
  }

 private:
  // Null for a field that gets no column, so that its rows are refused.
  Evidence* find(std::string_view field) {
    std::string name = lower_case(field);
    if (const auto known = by_name_.find(name); known != by_name_.end()) return known->second;
    if (evidence_.size() == most_columns || !database_.can_name_column(field)) return nullptr;
    return by_name_[std::move(name)] = &evidence_.emplace_back(field, options_.role_of(field));
  }

  const SqlOptions& options_;
  const Database& database_;
  std::deque<Evidence> evidence_;
  std::map<std::string, Evidence*> by_name_;
  std::vector<std::pair<std::string, Evidence*>> last_row_;  // Most rows have the fields of the one before.
};

}  // namespace

Table design_table(JournalBatch& batch, const SqlOptions& options, const Database& database) {
  Design design(options, database);
  CellReader reader(options.fields);
  while (const std::shared_ptr<const Block> block = batch.next()) {
    Block arena(block->stream());
    for (std::size_t row = 0; row < block->size(); ++row) {
      try {
        design.add(reader.read((*block)[row], arena));
      } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the row is refused when it is written.
      }
    }
  }
  return design.finish();
}

}  // namespace outfall::sql
