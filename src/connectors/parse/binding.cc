#include "connectors/parse/binding.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "connectors/parse/table_start.h"
#include "outfall/error.h"

namespace outfall::parse {
namespace {

constexpr std::size_t ambiguous = SIZE_MAX;

// A line, read as the names of its columns.
class Header {
 public:
  explicit Header(Cells cells) : cells_(cells) {
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
      const auto [place, is_first] = places_.emplace(lower_case(name(cell)), cell);
      if (!is_first) place->second = ambiguous;
    }
  }

  [[nodiscard]] std::size_t size() const { return cells_.size(); }
  [[nodiscard]] std::string_view name(std::size_t cell) const { return trim(cells_[cell]); }
  [[nodiscard]] bool has(std::string_view name) const { return places_.contains(lower_case(name)); }
  [[nodiscard]] std::size_t cell_of(std::string_view name) const {
    const auto found = places_.find(lower_case(name));
    if (found == places_.end()) {
      throw Failure(
          fmt::format("has no column {}; if it is a title above the header, remove it", excerpt(name)));
    }
    if (found->second == ambiguous) throw Failure(fmt::format("has the column {} twice", excerpt(name)));
    return found->second;
  }

 private:
  Cells cells_;
  std::map<std::string, std::size_t> places_;
};

Binding bind_given_columns(const Header& header, const ParseOptions& options) {
  Binding binding = bind_columns(options);
  for (Binding::Field& field : binding.fields) {
    if (!options.by_index) {
      field.cell = header.cell_of(field.name);
    } else if (field.cell >= header.size()) {
      throw Failure(fmt::format("has no column {} for '{}'; if it is a title above the header, remove it",
                                field.cell, field.name));
    } else if (header.has(field.name) && lower_case(header.name(field.cell)) != lower_case(field.name)) {
      throw Failure(fmt::format("has '{}' in column {}, but 'columns' says {}", field.name,
                                header.cell_of(field.name), field.cell));
    }
  }
  return binding;
}

std::string json_key(std::string_view name) {
  if (!is_utf8(name)) throw Failure("is not UTF-8 text; set the spout's 'encoding'");
  Buffer key;
  Value(name).append_json(key);
  key.push_back(':');
  return std::string(key.view());
}

Binding bind_own_names(const Header& header, const ParseOptions& options, const Layout& layout) {
  std::multimap<std::size_t, std::size_t> slots_by_cell;
  for (std::size_t slot = 0; slot < layout.slots.size(); ++slot) {
    const Slot& wanted = layout.slots[slot];
    if (slot == layout.whole_record || slot == layout.record_type ||
        (wanted.inherited && !header.has(wanted.name)))
      continue;
    slots_by_cell.emplace(header.cell_of(wanted.name), slot);
  }
  Binding binding;
  for (std::size_t cell = 0; cell < header.size(); ++cell) {
    const std::string name(header.name(cell));
    if (name.empty()) {
      binding.unnamed.push_back(cell);
      continue;
    }
    if (!options.header && is_number(name)) {
      throw Failure("looks like data; name the cells with 'columns', or set 'header: true'");
    }
    // A column that is asked for in several letter cases is several fields, and one key of the record.
    const std::size_t first = binding.fields.size();
    for (auto [at, end] = slots_by_cell.equal_range(cell); at != end; ++at) {
      const Slot& slot = layout.slots[at->second];
      binding.fields.push_back({slot.declared ? slot.name : name, cell, slot.type, at->second});
    }
    if (!layout.whole_record) continue;
    if (first == binding.fields.size()) binding.fields.push_back({name, header.cell_of(name)});
    binding.fields[first].json_key = json_key(binding.fields[first].name);
  }
  return binding;
}

}  // namespace

Binding bind_columns(const ParseOptions& options) {
  Binding binding{.wider_is_fine = options.by_index};
  for (const Column& column : options.columns) {
    binding.fields.push_back(
        {column.name, column.index, options.type_of(column.name), binding.fields.size()});
    binding.width = std::max(binding.width, column.index + 1);
  }
  return binding;
}

Binding bind_header(std::string_view line, CellSplitter& splitter, const ParseOptions& options,
                    const Layout& layout) {
  Cells cells;
  try {
    cells = splitter.split(line);
  } catch (const Failure& failure) {
    throw Failure(fmt::format("is malformed: {}", failure.what()));
  }
  const Header header(cells);
  if (header.size() == 1 && !(options.delimiter_given && options.header)) {
    const std::string hint = splitter.other_separator(line);
    if (!hint.empty()) throw Failure("has only one column" + hint);
  }
  Binding binding =
      options.columns.empty() ? bind_own_names(header, options, layout) : bind_given_columns(header, options);
  binding.width = header.size();
  binding.wider_is_fine = false;
  binding.from_header = true;
  return binding;
}

}  // namespace outfall::parse
