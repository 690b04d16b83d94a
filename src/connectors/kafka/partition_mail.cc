// What PartitionReaders does with the messages of a shuffle, which go to a mailbox and become no records.
#include "connectors/kafka/partition_readers.h"
#include "outfall/shuffle.h"

namespace outfall::kafka {

void PartitionReaders::tell_mailbox() const {
  for (const std::string& name : options_.topics) {
    std::set<int> held;
    for (const auto& [key, reader] : readers_) {
      if (reader.partition.topic == name) held.insert(reader.partition.number);
    }
    options_.mailbox->hold(name, held);
  }
}

// What was fetched beyond an open message is dropped, so that memory does not grow while it waits.
void PartitionReaders::post(Reader& reader, const rd_kafka_message_t& message) {
  const std::string_view label(static_cast<const char*>(message.key), message.key_len);
  const Mailbox::Fate fate = options_.mailbox->fate(reader.partition.topic, label);
  if (fate == Mailbox::Fate::open) {
    reader.awaited = label;
    eventful_ = reader.finished = true;
    return;
  }
  if (fate == Mailbox::Fate::committed) {
    options_.mailbox->take(reader.partition.topic, reader.partition.number,
                           {static_cast<const char*>(message.payload), message.len});
  }
  reader.next = message.offset + 1;
  context_.advance(reader.split,
                   {.offset = reader.next, .time_ms = rd_kafka_message_timestamp(&message, nullptr)});
}

void PartitionReaders::resume() {
  for (auto& [key, reader] : readers_) {
    if (reader.awaited.empty() ||
        options_.mailbox->fate(reader.partition.topic, reader.awaited) == Mailbox::Fate::open) {
      continue;
    }
    reader.awaited.clear();
    reader.finished = false;
    if (unfinished_++ == 0) last_heard_ = Clock::now();
    start(reader);
  }
}

}  // namespace outfall::kafka
