#include "connectors/kafka/transaction.h"

#include "base/fail.h"
#include "base/times.h"

namespace outfall::kafka {
namespace {

constexpr int most_searches = 5;

// Thrown when a topic takes smaller batches than the producer makes, which only a new one can change.
struct BatchesTooLarge {};

}  // namespace

KafkaTransaction::~KafkaTransaction() {
  if (target_.producer_ && target_.producer_->in_transaction()) target_.producer_.reset();
}

void KafkaTransaction::step(const std::function<void()>& action) {
  try {
    target_.guard(action);
  } catch (const Error& error) {
    target_.fenced_ = error.kind() == Error::Kind::superseded;
    throw;
  }
}

void KafkaTransaction::apply(JournalBatch& batch) {
  step([&] {
    target_.forget_old_topics();
    for (int searches = 0;; start_over(batch)) {
      try {
        try {
          return send_all(batch);
        } catch (const Failure& refusal) {
          if (++searches > most_searches)
            fail(Error::Kind::unavailable, "Kafka refuses a batch, but no one message of it: {}",
                 refusal.what());
          target_.connections().topics.clear();
          start_over(batch);
          find_refused(batch);
        }
      } catch (const BatchesTooLarge&) {
        continue;
      }
    }
  });
}

void KafkaTransaction::start_over(JournalBatch& batch) {
  target_.fence();
  if (target_.connections().markers.read(target_.key_).marker != marker())
    throw Error(Error::Kind::superseded, "another worker has written the batch to Kafka");
  batch.rewind();
  topic_ = nullptr;
}

void KafkaTransaction::send_all(JournalBatch& batch) {
  std::uint64_t number = 0;
  while (const std::shared_ptr<const Block> block = batch.next()) {
    now_ms_ = now_ms();
    for (std::size_t row = 0; row < block->size(); ++row, ++number) {
      if (breaks_.contains(number)) target_.producer_->flush();
      const Tuple tuple = (*block)[row];
      if (const std::string fault = send(tuple, number); !fault.empty()) batch.refuse(tuple, fault);
    }
  }
  // Also so that the marker, which holds up others who read theirs, is open only for a moment.
  target_.producer_->flush();
}

std::string KafkaTransaction::send(const Tuple& tuple, std::uint64_t number) {
  const Message message = Message::of(tuple);
  if (topic_ == nullptr || message.topic.text() != topic_name_) turn_to(message.topic.text());
  if (!topic_->fault.empty()) return topic_->fault;
  if (const auto refused = refused_.find(number); refused != refused_.end()) return refused->second;
  std::string fault = topic_->rules.fault_of(message, compressed_, now_ms_);
  if (fault.empty()) target_.producer_->send(message);
  return fault;
}

void KafkaTransaction::turn_to(std::string_view topic) {
  topic_ = &target_.topic(topic);
  topic_name_ = topic;
  if (topic_->fault.empty()) target_.stored_.last_topic = topic;
  // With room for what compression adds to bytes that it cannot shrink.
  const auto fitting =
      static_cast<std::size_t>(topic_->rules.largest_batch - topic_->rules.largest_batch / 32);
  if (fitting >= target_.batch_size_) return;
  target_.batch_size_ = std::max<std::size_t>(fitting, 1);
  if (target_.batch_size_ < target_.producer_->limits().batch) throw BatchesTooLarge();
}

void KafkaTransaction::find_refused(JournalBatch& batch) {
  std::uint64_t first = 0;
  while (const std::shared_ptr<const Block> block = batch.next()) {
    probe(*block, first, 0, block->size(), batch);
    first += block->size();
  }
}

void KafkaTransaction::probe(const Block& block, std::uint64_t first, std::size_t from, std::size_t to,
                             JournalBatch& batch) {
  breaks_.insert(first + from);
  try {
    for (std::size_t row = from; row < to; ++row) static_cast<void>(send(block[row], first + row));
    return target_.producer_->flush();
  } catch (const Failure& refusal) {
    target_.fence();
    if (to - from == 1) {
      const std::string& reason = refused_[first + from] =
          fmt::format("topic '{}' refused it: {}", topic_name_, refusal.what());
      return batch.refuse(block[from], reason);  // Now too, so that too many end the search.
    }
  }
  const std::size_t middle = from + (to - from) / 2;
  probe(block, first, from, middle, batch);
  probe(block, first, middle, to, batch);
}

void KafkaTransaction::commit(const Marker& marker) {
  step([&] {
    StoredMarker stored = target_.stored_;
    stored.marker = marker;
    stored.topics_created = target_.topics_created_;
    send_marker(target_.options_.marker_topic, target_.key_, stored, *target_.producer_);
    target_.producer_->commit();
    target_.stored_ = std::move(stored);
    target_.patience_ = Clock::now() - began_;
  });
}

}  // namespace outfall::kafka
