#include "connectors/sql/chunk.h"

#include <algorithm>
#include <utility>

#include "base/checksum.h"
#include "base/text.h"
#include "connectors/sql/fit.h"
#include "outfall/error.h"

namespace outfall::sql {
namespace {

constexpr std::size_t chunk_size = 4 << 20;

// To a JSON column, other text is JSON already.
Value as_json_string(const Value& text, Block& arena) {
  Buffer json;
  text.append_json(json);
  return Value::json(arena.keep(json.view()));
}

}  // namespace

ChunkBuilder::ChunkBuilder(const Table& table, const std::vector<std::string>& chosen_fields)
    : table_(table), upserts_(!keys_of(table.all_columns()).empty()), reader_(chosen_fields) {}

bool ChunkBuilder::is_full() const { return bytes_ >= chunk_size; }

void ChunkBuilder::add(const std::shared_ptr<const Block>& block) {
  const auto arena = std::make_shared<Block>(block->stream());
  chunk_.blocks.insert(chunk_.blocks.end(), {block, arena});
  const bool is_uniform = reader_.reads_as_is(block->stream());
  const Layout* layout = nullptr;
  for (std::size_t row = 0; row < block->size(); ++row) {
    const Tuple tuple = (*block)[row];
    try {
      if (is_uniform && layout != nullptr) {
        fit_values(tuple.values(), *layout, *arena);
      } else {
        layout = &fit_cells(reader_.read(tuple, *arena), *arena);
      }
      Chunk::Group& group = group_for(*layout);
      group.values.insert(group.values.end(), row_.begin(), row_.end());
      group.tuples.push_back(tuple);
      bytes_ += row_.size() * sizeof(Value);
    } catch (const Failure& failure) {
      chunk_.refusals.push_back({tuple, failure.what()});
    } catch (const Error& error) {
      if (block->stream().fields.front() != whole_record_field) throw;
      chunk_.refusals.push_back({tuple, error.what()});
    }
    if (tuple.origin() != nullptr) bytes_ += tuple.origin()->bytes.size();
    for (const Value& value : tuple.values()) bytes_ += value.bytes().size();
  }
  bytes_ += block->footprint() + arena->footprint();
}

Chunk ChunkBuilder::take() {
  bytes_ = 0;
  layouts_.clear();
  last_layout_ = nullptr;
  last_group_of_shape_.clear();
  last_group_of_identity_.clear();
  first_open_group_ = 1;
  return std::exchange(chunk_, {});
}

void ChunkBuilder::fit_values(std::span<const Value> values, const Layout& layout, Block& arena) {
  row_.resize(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t place = layout.places[i];
    row_[place] = fit(values[i], *layout.shape[place], arena);
  }
}

const ChunkBuilder::Layout& ChunkBuilder::fit_cells(std::span<const Cell> cells, Block& arena) {
  const Layout& layout = layout_of(cells);
  row_.assign(layout.shape.size(), {});
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Cell& cell = cells[i];
    const Column& column = *layout.shape[layout.places[i]];
    const bool needs_quotes =
        column.type == Column::Type::json && cell.is_member && cell.value.type() == Value::Type::text;
    row_[layout.places[i]] =
        fit(needs_quotes ? as_json_string(cell.value, arena) : cell.value, column, arena);
  }
  return layout;
}

const ChunkBuilder::Layout& ChunkBuilder::layout_of(std::span<const Cell> cells) {
  if (last_layout_ == nullptr || !std::ranges::equal(last_layout_->first, cells, {}, {}, &Cell::field)) {
    std::vector<std::string> fields;
    fields.reserve(cells.size());
    for (const Cell& cell : cells) fields.emplace_back(cell.field);
    auto known = layouts_.find(fields);
    if (known == layouts_.end()) known = layouts_.emplace(std::move(fields), make_layout(cells)).first;
    last_layout_ = &*known;
  }
  return last_layout_->second;
}

ChunkBuilder::Layout ChunkBuilder::make_layout(std::span<const Cell> cells) {
  if (cells.empty()) throw Failure("it has no field to write");
  Shape named;
  for (const Cell& cell : cells) table_.add_column_of(cell.field, named);
  Layout layout{.stays_in_line = table_.refers_to_itself || table_.has_triggers};
  for (const Column& column : table_.columns) {
    const bool is_named = std::ranges::count(named, &column) > 0;
    if (!is_named && column.role == Column::Role::key)
      throw Failure("it lacks its key '" + column.name + "'");
    // Null is what the column would get anyway, and so records with different members share a statement.
    const bool is_filled = !upserts_ && cells.front().is_member && !column.has_default && column.nullable;
    if (is_named || is_filled) layout.shape.push_back(&column);
  }
  const auto place_of = [&](const Column* column) -> std::size_t {
    return std::ranges::find(layout.shape, column) - layout.shape.begin();
  };
  for (const Column* column : named) layout.places.push_back(place_of(column));

  for (const Table::UniqueIndex& index : table_.unique) {
    std::vector<std::size_t> places;
    places.reserve(index.columns.size());
    for (const std::string& name : index.columns) places.push_back(place_of(table_.find(name)));
    const auto unwritten = static_cast<std::size_t>(std::ranges::count(places, layout.shape.size()));
    if (index.is_plain && unwritten == places.size()) continue;  // Such as an id that the database counts up.
    if (!index.is_plain || unwritten > 0 || !layout.identity.empty()) layout.stays_in_line = true;
    layout.identity = places;
  }
  layout.last_group = &last_group_of_shape_[layout.shape];
  return layout;
}

// Equal for all rows that a collation may take for the same; empty if that cannot be told.
std::optional<std::uint64_t> ChunkBuilder::hash_identity(const Layout& layout) const {
  std::uint64_t hash = 0;
  for (const std::size_t place : layout.identity) {
    const Value& value = row_[place];
    if (value.type() == Value::Type::integer) {
      hash = hash64(value.bytes(), hash);
    } else if (value.has_text() && layout.shape[place]->type == Column::Type::text &&
               std::ranges::all_of(value.text(), [](char c) { return c >= ' ' && c <= '~'; })) {
      hash = hash64(lower_case(trim(value.text())), hash);
    } else {
      return {};
    }
  }
  return hash;
}

Chunk::Group& ChunkBuilder::group_for(const Layout& layout) {
  std::size_t& group = *layout.last_group;
  std::size_t earliest = first_open_group_;
  std::size_t* last_of_identity = nullptr;
  bool stays_in_line = layout.stays_in_line;
  // While there is one group, no row can pass another.
  if (!stays_in_line && !layout.identity.empty() && (group != 1 || chunk_.groups.size() > 1)) {
    const std::optional<std::uint64_t> hash = hash_identity(layout);
    stays_in_line = !hash;
    if (hash) last_of_identity = &last_group_of_identity_[*hash];
  }
  if (last_of_identity != nullptr) earliest = std::max(earliest, *last_of_identity);
  if (stays_in_line) earliest = std::max(earliest, chunk_.groups.size());

  if (group < earliest) {
    chunk_.groups.push_back({layout.shape});
    group = chunk_.groups.size();
  }
  if (last_of_identity != nullptr) *last_of_identity = group;
  if (stays_in_line) first_open_group_ = group;
  return chunk_.groups[group - 1];
}

}  // namespace outfall::sql
