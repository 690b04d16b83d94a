#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "outfall/sink.h"
#include "schema/column_names.h"
#include "schema/shape.h"

namespace outfall::schema {

// What is done with a field that the schema lacks.
enum class Extra { reject, drop, add };

struct TableOptions {
  std::optional<Type> given;
  Extra extra = Extra::reject;  // Of a given schema.
  NameRules names;
};

// What rows are made by. It never changes, and its rows suit every schema of its version or a later one.
struct Form {
  Shape shape;
  Extra extra = Extra::add;
  std::uint64_t version = 0;
};

// The schema of one directory's files, which the tasks of a run share. It only ever gains columns. New ones
// are provisional until a file needs its header, and are then agreed with all workers through the ledger.
// Safe on any thread.
class Table {
 public:
  struct Columns {
    std::shared_ptr<const Type> schema;
    std::uint64_t version = 0;
  };

  // `name` is that of its text in the ledger. With no `run`, nothing is kept there.
  Table(const TableOptions& options, RunScope* run, std::string name);

  [[nodiscard]] bool is_given() const { return options_.given.has_value(); }
  // For records that declare no type.
  [[nodiscard]] std::shared_ptr<Form> form();
  // Lets `change` widen a copy of the draft. Unless it throws, that becomes the draft. Returns the form of
  // the shape that `change` returned, or else of the whole.
  std::shared_ptr<Form> widen(const std::function<std::optional<Shape>(Draft&)>& change);
  // What a new file gets. A `superseded` Error if another worker has inferred another type for a field.
  [[nodiscard]] Columns settle();

 private:
  void adopt(Draft draft);

  const TableOptions& options_;
  RunScope* run_;
  const std::string name_;
  std::mutex mutex_;
  Draft draft_;
  std::uint64_t version_ = 0;  // Rises when the draft's type changes.
  std::shared_ptr<Form> form_;
  Columns settled_;
};

// The name in the ledger of a sink's table, whose directory is empty or ends with a slash.
[[nodiscard]] inline std::string table_key(const std::string& sink, std::string_view directory) {
  return "schema of " + sink + '\n' + std::string(directory);
}

}  // namespace outfall::schema
