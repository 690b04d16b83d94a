#include "connectors/sql/load.h"

#include <future>

#include "connectors/sql/chunk.h"

namespace outfall::sql {
namespace {

// Finds the rows that the database refuses by halving, and writes the rest in order.
class ChunkWriter {
 public:
  ChunkWriter(Database& database, const Table& table) : database_(database), table_(table) {}

  Chunk write(Chunk chunk) {
    for (const Chunk::Group& group : chunk.groups) {
      for (std::size_t first = 0; first < group.tuples.size();) {
        const std::size_t rows = std::min(stride_, group.tuples.size() - first);
        const Piece piece = cut(group, first, rows);
        const bool is_clean = write(piece, false, chunk.refusals);
        stride_ = is_clean ? std::max(stride_, 2 * piece.rows) : std::max<std::size_t>(piece.rows / 2, 1);
        first += piece.rows;
      }
    }
    return chunk;
  }

 private:
  struct Piece {
    const Chunk::Group& group;
    std::size_t first;
    std::size_t rows;
  };

  [[nodiscard]] Piece cut(const Chunk::Group& group, std::size_t first, std::size_t most_rows) const {
    return {group, first, database_.rows_at_once(table_, group.shape, most_rows)};
  }

  // False if the database did not take it whole.
  bool write(const Piece& piece, bool is_bound_to_fail, std::vector<Chunk::Refusal>& refusals) {
    const auto& [group, first, rows] = piece;
    if (rows == 1 || !is_bound_to_fail) {
      const std::size_t width = group.shape.size();
      std::optional<std::string> reason =
          database_.write(table_, group.shape, std::span(group.values).subspan(first * width, rows * width));
      if (!reason) return true;
      if (rows == 1) refusals.push_back({group.tuples[first], *std::move(reason)});
    }
    bool is_found = false;
    for (std::size_t done = 0; rows > 1 && done < rows;) {
      const Piece part = cut(group, first + done, std::min((rows + 1) / 2, rows - done));
      done += part.rows;
      if (!write(part, done == rows && !is_found, refusals)) is_found = true;
    }
    return false;
  }

  Database& database_;
  const Table& table_;
  std::size_t stride_ = SIZE_MAX;  // Shrinks while refusals are dense, so that little is written twice.
};

}  // namespace

// The next chunk is prepared while the database works on the last.
void load(JournalBatch& batch, Database& database, const Table& table,
          const std::vector<std::string>& chosen_fields) {
  ChunkBuilder builder(table, chosen_fields);
  ChunkWriter writer(database, table);
  std::future<Chunk> writing;
  const auto finish_writing = [&] {
    if (!writing.valid()) return;
    const Chunk written = writing.get();
    for (const Chunk::Refusal& refusal : written.refusals) batch.refuse(refusal.tuple, refusal.reason);
  };
  for (bool ended = false; !ended;) {
    const std::shared_ptr<const Block> block = batch.next();
    ended = !block;
    if (block) builder.add(block);
    if (!ended && !builder.is_full()) continue;
    finish_writing();
    writing = std::async(std::launch::async, [&writer, chunk = builder.take()]() mutable {
      return writer.write(std::move(chunk));
    });
  }
  finish_writing();
}

}  // namespace outfall::sql
