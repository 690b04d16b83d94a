#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "outfall/tuple.h"
#include "schema/table.h"

namespace outfall::schema {

// Starts a `__type` that gives the types of some fields, as a user has chosen them. The rest are inferred.
inline constexpr std::string_view partly_declared = "*\n";

// One task's view of a table.
struct TableUse {
  explicit TableUse(std::shared_ptr<Table> shared) : table(std::move(shared)), form(table->form()) {}

  std::shared_ptr<Table> table;
  std::shared_ptr<Form> form;
  std::map<std::string, std::shared_ptr<Form>, std::less<>> declared;  // By the text of `__type`.
  std::set<std::string, std::less<>> taken_in;  // The texts of those that declare a part.
};

class Conversion;

// Turns one task's tuples into rows: a JSON `__record`, or else a raw record's `value`, or else all fields.
class RowWriter {
 public:
  RowWriter();
  ~RowWriter();

  // Appends a row, and returns the least version of the table's schema that holds it. It widens the schema if
  // need be. A Failure names the field that does not fit, and leaves the schema as it was but not `out`.
  std::uint64_t write(const Tuple& tuple, TableUse& use, Buffer& out);

 private:
  std::uint64_t write_declared(const Tuple& tuple, std::string_view type, TableUse& use, Buffer& out);

  std::unique_ptr<Conversion> conversion_;
};

// A usage Error if no record of the stream could fit the given schema.
void check_stream(const Stream& stream, const TableOptions& options);

}  // namespace outfall::schema
