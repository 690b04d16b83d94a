#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "outfall/tuple.h"

// For sinks that write in transactions, such as databases. What their bolt emits is committed to a journal
// beside the ledger. Each batch is then applied in one transaction, in the ledger's order, together with a
// marker that the target keeps. docs/ledger.md has the reasons.
namespace outfall {

// Whose marker it is. The first two are its key.
struct MarkerOwner {
  std::string ledger;  // 12 hexadecimal digits.
  std::string sink;
  std::string topology;
};

struct Marker {
  std::uint64_t number = 0;  // The ledger entry that was applied last; zero if there is no marker.
  std::string receipt;       // At most 200 printable ASCII characters, which the target only keeps.

  bool operator==(const Marker&) const = default;
};

// What a sink's bolt emitted in one batch, in order. Another release or other options may have written it.
class JournalBatch {
 public:
  virtual ~JournalBatch() = default;
  // Null at the end. Blocks and their streams may be kept for as long as this object lives.
  [[nodiscard]] virtual std::shared_ptr<const Block> next() = 0;
  // Sends one of its tuples to the dead letters, if the transaction commits. Throws if too many are.
  virtual void refuse(const Tuple& tuple, std::string_view reason) = 0;
  // Starts again from the first block, with nothing refused.
  virtual void rewind() = 0;
};

// Destroying it uncommitted undoes it. A `superseded` Error, as for a deadlock, has it begun again at once,
// and an `unavailable` one after a pause; with either, `commit` may have succeeded. Any other stops the run.
class Transaction {
 public:
  virtual ~Transaction() = default;
  // `commit` must fail if another worker has committed since this was true.
  [[nodiscard]] virtual Marker marker() const = 0;
  // Writes or refuses every tuple. Called once at most.
  virtual void apply(JournalBatch& batch) = 0;
  virtual void commit(const Marker& marker) = 0;
};

// What --dry-run shows of a tuple.
struct Preview {
  std::string place;  // Such as a table or a topic.
  std::string text;   // Empty for its fields, as JSON.
};

// Calls never overlap, nor do its transactions. Every wait is bounded, also for a worker that is paused in
// the middle of a transaction.
class Target {
 public:
  virtual ~Target() = default;

  // Tries each address and permission, and leaves nothing behind. Each start calls it.
  virtual void check() = 0;
  // What shows that this topology has written here from another ledger, if anything. `ledger` may be empty.
  virtual std::string find_foreign_output(const MarkerOwner& /*owner*/) { return {}; }
  [[nodiscard]] virtual std::unique_ptr<Transaction> begin(const MarkerOwner& owner) = 0;
  // Touches no server.
  [[nodiscard]] virtual Preview preview(const Tuple& /*tuple*/) const { return {}; }
};

}  // namespace outfall
