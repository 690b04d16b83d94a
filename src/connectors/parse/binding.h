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
    FieldType type = FieldType::any;
    std::optional<std::size_t> slot;
    std::string json_key;  // With its colon. Set if the whole record is wanted.
  };

  std::vector<Field> fields;
  std::size_t width = 0;
  bool wider_is_fine = false;
  bool from_header = false;
  std::vector<std::size_t> unnamed;  // Cells that must be empty, or they would be lost.
};

// Whether these cells hold most of the names of `columns`.
[[nodiscard]] bool is_header(Cells cells, const ParseOptions& options);
// For rows with no header.
[[nodiscard]] Binding bind_columns(const ParseOptions& options);
// For a file, from its first line, which may turn out to be no header. A Failure if no row of that file
// could be trusted.
[[nodiscard]] Binding bind_first_line(std::string_view line, const ParseOptions& options,
                                      const Layout& layout, Block& arena);

}  // namespace outfall::parse
