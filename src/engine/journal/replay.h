#pragma once

#include <optional>

#include "engine/journal/journal_file.h"
#include "engine/lineage.h"
#include "engine/shared_progress.h"
#include "outfall/target.h"
#include "outfall/topology.h"

namespace outfall {

// The dead letters of one try at a batch, which count once a marker's receipt names them.
struct Refusals {
  std::string name;  // Of their file, below the journal's directory.
  std::uint64_t count = 0;

  [[nodiscard]] std::string receipt() const;
  // Empty if nothing was refused.
  [[nodiscard]] static std::optional<Refusals> of_receipt(const std::string& receipt);
};

// One try at handing a committed batch to its target.
class Replay final : public JournalBatch {
 public:
  // `name` is the batch's file, below `journal`.
  Replay(Location journal, std::string name, Output output, Topology::RejectLimit limit,
         SharedProgress& progress, const Lineage& lineage);

  [[nodiscard]] std::shared_ptr<const Block> next() override;
  void refuse(const Tuple& tuple, std::string_view reason) override;
  void rewind() override;
  // Makes what was refused durable, and returns the receipt for the marker.
  [[nodiscard]] std::string finish();

 private:
  const Location journal_;
  const std::string name_;
  const Output output_;
  const Topology::RejectLimit limit_;
  SharedProgress& progress_;
  const Lineage& lineage_;
  std::deque<Stream> streams_;
  std::optional<JournalReader> reader_;
  Refusals refusals_;
  std::unique_ptr<FileWriter> letters_;
  std::string first_reason_;
};

}  // namespace outfall
