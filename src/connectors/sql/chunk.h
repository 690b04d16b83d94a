#pragma once

#include <map>
#include <unordered_map>

#include "connectors/sql/cells.h"
#include "connectors/sql/table.h"

namespace outfall::sql {

// A few megabytes of a batch, ready to be written.
struct Chunk {
  // Rows that have the same columns.
  struct Group {
    Shape shape;
    std::vector<Value> values;
    std::vector<Tuple> tuples;
  };
  struct Refusal {
    Tuple tuple;
    std::string reason;
  };

  std::vector<std::shared_ptr<const Block>> blocks;  // All that the rest points into.
  std::vector<Group> groups;                         // To be written in this order.
  std::vector<Refusal> refusals;
};

// Sorts tuples into a chunk's groups. A row joins an earlier group only if no row that it passes on the way
// can have a bearing on it.
class ChunkBuilder {
 public:
  ChunkBuilder(const Table& table, const std::vector<std::string>& chosen_fields);

  // An Error if the table cannot take any tuple of the block's stream.
  void add(const std::shared_ptr<const Block>& block);
  [[nodiscard]] bool is_full() const;
  [[nodiscard]] Chunk take();

 private:
  // Where the cells of rows with certain fields go.
  struct Layout {
    Shape shape;                        // In the table's order.
    std::vector<std::size_t> places;    // In the shape, of each cell.
    std::vector<std::size_t> identity;  // The places of what tells rows apart.
    bool stays_in_line = false;         // Its rows may neither pass others nor be passed.
    std::size_t* last_group = nullptr;  // Of its shape, counted from one.
  };

  // These fill `row_`.
  void fit_values(std::span<const Value> values, const Layout& layout, Block& arena);
  [[nodiscard]] const Layout& fit_cells(std::span<const Cell> cells, Block& arena);
  [[nodiscard]] const Layout& layout_of(std::span<const Cell> cells);
  [[nodiscard]] Layout make_layout(std::span<const Cell> cells);
  [[nodiscard]] Chunk::Group& group_for(const Layout& layout);
  [[nodiscard]] std::optional<std::uint64_t> hash_identity(const Layout& layout) const;

  const Table& table_;
  const bool upserts_;
  CellReader reader_;
  Chunk chunk_;
  std::size_t bytes_ = 0;
  std::vector<Value> row_;

  std::map<std::vector<std::string>, Layout> layouts_;
  const std::pair<const std::vector<std::string>, Layout>* last_layout_ = nullptr;
  // Groups are counted from one.
  std::map<Shape, std::size_t> last_group_of_shape_;
  std::unordered_map<std::uint64_t, std::size_t> last_group_of_identity_;
  std::size_t first_open_group_ = 1;
};

}  // namespace outfall::sql
