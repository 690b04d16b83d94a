#pragma once

#include "connectors/kafka/client.h"
#include "outfall/spout.h"

// How partitions stand in the ledger.
namespace outfall::kafka {

// TOPIC/NUMBER@CLUSTER, and for a past stretch its times. Another cluster's topic of the same name is
// another source.
[[nodiscard]] std::string split_name(Client& client, const Partition& partition);
[[nodiscard]] Partition partition_of(std::string_view split);

// A position's detail: which record was read last, and what it was. A topic that is deleted and created
// again reuses its offsets, and only this tells.
[[nodiscard]] std::string fingerprint(std::int64_t offset, std::int64_t timestamp, std::string_view value);
[[nodiscard]] std::optional<std::int64_t> fingerprinted_offset(const Position& position);

// Commits the positions that `start` asks for, unless the ledger has some of these partitions already.
// They are committed at once, since "latest" would mean something else to the next run.
void pin_start(Client& client, SpoutContext& context, const std::vector<Partition>& partitions);

}  // namespace outfall::kafka
