#include "connectors/kafka/partition_readers.h"

#include <algorithm>
#include <utility>

#include "base/times.h"
#include "connectors/kafka/headers.h"
#include "connectors/kafka/splits.h"

namespace outfall::kafka {
namespace {

using namespace std::chrono_literals;

enum FieldIndex : std::uint8_t { value, key, topic, partition, offset, timestamp, headers };

constexpr auto longest_unwatched = 1s;

std::string_view payload(const rd_kafka_message_t& message) {
  return {static_cast<const char*>(message.payload), message.len};
}

}  // namespace

const Stream& record_stream() {
  static const Stream stream{
      .fields = {"value", "key", "topic", "partition", "offset", "timestamp", "headers"}, .raw = true};
  return stream;
}

PartitionReaders::PartitionReaders(const KafkaOptions& options, SpoutContext& context)
    : options_(options),
      context_(context),
      key_read_(context.is_read("key")),
      headers_read_(context.is_read("headers")),
      from_ms_(options.from.value_or(INT64_MIN)),
      until_ms_(options.until.value_or(INT64_MAX)),
      fetcher_(options, context.info().memory) {}

void PartitionReaders::assign(const Offsets& ends) {
  std::erase_if(readers_, [&](const auto& entry) {
    const bool lost = !ends.contains(entry.second.partition);
    if (lost) fetcher_.stop(entry.second.partition);
    return lost;
  });
  block_ = nullptr;  // A read may have been cut short.
  std::vector<Reader> added;
  std::vector<Partition> unread;
  for (const auto& [partition, end] : ends) {
    if (readers_.contains({fetcher_.topic(partition.topic), partition.number})) continue;
    added.push_back({partition, context_.claim(split_name(client(), partition)), end});
    if (!added.back().split->position()) unread.push_back(partition);
  }
  // librdkafka would ask for each one alone, and half a second late if it has yet to learn the leader.
  const Offsets firsts = client().offsets_at(unread, earliest);
  for (Reader& fresh : added) {
    const std::optional<Position> position = fresh.split->position();
    const std::int64_t from = position ? position->offset : firsts.at(fresh.partition);
    const Key key{fetcher_.topic(fresh.partition.topic), fresh.partition.number};
    Reader& reader = readers_[key] = std::move(fresh);
    // The broker would hold a fetch that has nothing to bring.
    if (from == reader.end && !(position && fingerprinted_offset(*position))) {
      reader.next = from;
      skip_to(reader, from);
    } else {
      start(reader, from);
    }
  }
  unfinished_ = std::ranges::count_if(readers_, [](const auto& entry) { return !entry.second.finished; });
  if (options_.mailbox != nullptr) tell_mailbox();
  last_heard_ = Clock::now();
}

Offsets PartitionReaders::positions() const {
  Offsets offsets;
  for (const auto& [key, reader] : readers_) {
    if (reader.split->position()) offsets[reader.partition] = reader.next;
  }
  return offsets;
}

void PartitionReaders::start(Reader& reader, std::int64_t first) {
  const std::optional<Position>& position = reader.split->position();
  auto last_read = position ? fingerprinted_offset(*position) : std::nullopt;
  if (last_read < reader.oldest) last_read.reset();
  reader.next = position ? position->offset : 0;
  reader.verifying = last_read.has_value();
  fetcher_.start(reader.partition, last_read.value_or(position ? reader.next : first));
}

void PartitionReaders::read() {
  // Taken first, so that all that arrived before the trouble is read before it is handled.
  const Fetcher::Trouble trouble = fetcher_.take_trouble();
  key_ = {};
  reader_ = nullptr;
  block_ = nullptr;
  last_origin_ = nullptr;
  first_of_poll_ = true;
  fetcher_.poll([this](const rd_kafka_message_t& message) { take(message); });
  end_run_of_records();
  if (first_of_poll_) note_contact();

  if (std::exchange(eventful_, false) || stale_) {
    unfinished_ = 0;
    for (auto& [key, reader] : readers_) {
      if (reader.fault != RD_KAFKA_RESP_ERR_NO_ERROR) {
        handle_fault(reader);
      } else if (stale_ && !reader.finished) {
        start(reader);
      }
      reader.finished ? fetcher_.stop(reader.partition) : void(++unfinished_);
    }
    last_heard_ = Clock::now();
  }
  handle_trouble(trouble);
}

// A topic may have been deleted, created and refilled past our offset while we looked away, or while
// librdkafka quietly retried a fetch. Then what has arrived is dropped, and each partition is verified.
void PartitionReaders::note_contact() {
  const Clock::time_point now = Clock::now();
  const bool looked_away = now - std::exchange(last_heard_, now) > longest_unwatched;
  stale_ = client().take_metadata_asked() || looked_away;
}

void PartitionReaders::take(const rd_kafka_message_t& message) {
  if (message.rkt != key_.first || message.partition != key_.second) [[unlikely]] {
    if (std::exchange(first_of_poll_, false)) {
      note_contact();
      arrival_ms_ = now_ms();
      down_since_.reset();
    }
    end_run_of_records();
    key_ = {message.rkt, message.partition};
    const auto found = readers_.find(key_);
    reader_ = found == readers_.end() || stale_ ? nullptr : &found->second;
  }
  if (reader_ == nullptr) return;
  Reader& reader = *reader_;
  const bool usual = message.err == RD_KAFKA_RESP_ERR_NO_ERROR && !reader.verifying && !reader.finished &&
                     message.offset >= reader.next && message.offset < reader.end - 1 &&
                     message.len <= options_.max_record;
  if (usual) [[likely]] {
    emit(reader, message);
  } else if (admit(reader, message)) {
    emit(reader, message);
    if (reader.next == reader.end) eventful_ = reader.finished = true;
  }
}

// Whether the message is a record to land. If not, it is dealt with here.
bool PartitionReaders::admit(Reader& reader, const rd_kafka_message_t& message) {
  if (reader.finished) return false;
  if (message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
    reader.verifying = false;
    // Transaction markers and aborted records take offsets too, and must not show as lag.
    message.offset < reader.next ? set_fault(reader, replaced) : skip_to(reader, message.offset);
  } else if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
    set_fault(reader, message.err, rd_kafka_message_errstr(&message));
  } else if (message.offset < reader.next) {
    // If compaction has removed the fingerprinted record, there is nothing to compare.
    const Position& position = *reader.split->position();
    const bool same =
        !std::exchange(reader.verifying, false) || message.offset != fingerprinted_offset(position) ||
        position.detail ==
            fingerprint(message.offset, rd_kafka_message_timestamp(&message, nullptr), payload(message));
    same ? skip_to(reader, reader.next) : set_fault(reader, replaced);
  } else if (message.offset >= reader.end) {
    skip_to(reader, reader.end);
  } else if (message.len > options_.max_record) {
    skip_to(reader, message.offset);
    set_fault(reader, oversized);
  } else {
    reader.verifying = false;
    return true;
  }
  return false;
}

void PartitionReaders::emit(Reader& reader, const rd_kafka_message_t& message) {
  if (options_.mailbox != nullptr) return post(reader, message);
  const std::int64_t stamp = rd_kafka_message_timestamp(&message, nullptr);
  if (block_ == nullptr || block_->full()) [[unlikely]] {
    end_run_of_records();
    block_ = &context_.output();
    topic_ = block_->keep(reader.partition.topic);
  }
  reader.next = message.offset + 1;
  if (stamp < from_ms_ || stamp >= until_ms_) return;

  Value* fields =
      add_record(*block_, reader.split, message.offset, stamp < 0 ? arrival_ms_ : stamp, payload(message));
  if (message.payload == nullptr) fields[value] = options_.empties_tombstones ? Value("") : Value();
  if (key_read_ && message.key != nullptr) {
    fields[key] =
        Value(block_->keep(std::string_view(static_cast<const char*>(message.key), message.key_len)));
  }
  fields[topic] = Value(topic_);
  fields[partition] = Value(message.partition);
  fields[offset] = Value(message.offset);
  if (stamp >= 0) fields[timestamp] = Value(stamp);
  if (headers_read_) {
    headers_.resize(0);
    append_headers_as_json(message, headers_);
    if (!headers_.empty()) fields[headers] = Value(block_->keep(headers_.view()));
  }
  last_origin_ = (*block_)[block_->size() - 1].origin();
  last_timestamp_ = stamp;
}

// The fingerprint is taken here, once for many records, while the last of them is still in our block.
void PartitionReaders::end_run_of_records() {
  if (std::exchange(block_, nullptr) == nullptr) return;
  Position to = reader_->split->position().value_or(Position());
  to.offset = reader_->next;
  if (const Origin* last = std::exchange(last_origin_, nullptr)) {
    to.detail = fingerprint(last->position, last_timestamp_, last->bytes);
    to.time_ms = last->time_ms;
  }
  context_.advance(reader_->split, std::move(to));
}

void PartitionReaders::skip_to(Reader& reader, std::int64_t offset) {
  end_run_of_records();
  offset = std::min(offset, reader.end);
  if (offset > reader.next || !reader.split->position()) {
    Position to = reader.split->position().value_or(Position());
    to.offset = reader.next = offset;
    context_.advance(reader.split, std::move(to));
  }
  if (reader.next >= reader.end) eventful_ = reader.finished = true;
}

// Dealt with after the poll, since librdkafka must not be called from within it. Nothing after it is read.
void PartitionReaders::set_fault(Reader& reader, rd_kafka_resp_err_t fault, std::string text) {
  reader.fault = fault;
  reader.fault_text = std::move(text);
  eventful_ = reader.finished = true;
}

}  // namespace outfall::kafka
