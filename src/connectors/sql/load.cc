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
      for (std::size_t at = 0; at < group.tuples.size();) {
        const std::size_t rows =
            database_.rows_at_once(group.shape, std::min(stride_, group.tuples.size() - at));
        const bool is_clean = write(group, at, rows, chunk.refusals);
        stride_ = is_clean ? std::max(stride_, 2 * rows) : std::max<std::size_t>(rows / 2, 1);
        at += rows;
      }
    }
    return chunk;
  }

 private:
  // False if it took more than one statement.
  bool write(const Chunk::Group& group, std::size_t first, std::size_t rows,
             std::vector<Chunk::Refusal>& refusals) {
    const std::size_t width = group.shape.size();
    std::optional<std::string> reason =
        database_.write(table_, group.shape, std::span(group.values).subspan(first * width, rows * width));
    if (!reason) return true;
    if (rows == 1) {
      refusals.push_back({group.tuples[first], *std::move(reason)});
    } else {
      halve(group, first, rows, refusals);
    }
    return false;
  }

  // If the first half is taken, the second is bound to fail as a whole, and is not tried so.
  void halve(const Chunk::Group& group, std::size_t first, std::size_t rows,
             std::vector<Chunk::Refusal>& refusals) {
    const std::size_t half = rows / 2;
    if (write(group, first, half, refusals) && rows - half > 1)
      return halve(group, first + half, rows - half, refusals);
    write(group, first + half, rows - half, refusals);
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
