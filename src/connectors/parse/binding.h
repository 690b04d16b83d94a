#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/parse/cells.h"
#include "connectors/parse/record_parser.h"

namespace outfall::parse {

// Which cell of a table's rows is which field.
struct Binding {
  struct Field {
    std::string name;
    std::size_t cell = 0;
    const FieldType* type = nullptr;
    std::optional<std::size_t> slot;
    std::string json_key;  // With its colon. Set if the whole record is wanted.
  };

  std::vector<Field> fields;
  std::size_t width = 0;
  bool wider_is_fine = false;
  bool from_header = false;
  std::vector<std::size_t> unnamed;  // Cells that must be empty, or they would be lost.
};

// For rows with no header.
[[nodiscard]] Binding bind_columns(const ParseOptions& options);
// A Failure if no row below that header could be trusted.
[[nodiscard]] Binding bind_header(std::string_view line, CellSplitter& splitter, const ParseOptions& options,
                                  const Layout& layout);

}  // namespace outfall::parse
