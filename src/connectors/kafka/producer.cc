#include "connectors/kafka/producer.h"

#include "base/fail.h"
#include "connectors/kafka/headers.h"

namespace outfall::kafka {
namespace {

constexpr int abort_timeout_ms = 1000;
// librdkafka's own cost of holding a message, beside its bytes.
constexpr std::size_t queued_overhead = 200;

Properties producer_properties(const BoltOptions& options, const std::string& id, std::size_t batch) {
  return {
      {"transactional.id", id},
      {"compression.codec", options.compression},
      {"partitioner", "murmur2_random"},
      // With room for a record's framing, which `Message::size` may put too low.
      {"message.max.bytes",
       std::to_string(std::min<std::size_t>(options.largest_message + 1024, 1'000'000'000))},
      {"batch.size", std::to_string(batch)},
      {"batch.num.messages", "100000"},
      // librdkafka spins while a message is overdue and its partition busy, so we say when it is time.
      {"linger.ms", "1000"},
      {"sticky.partitioning.linger.ms", "10"},
      // We bound the queue ourselves, as librdkafka never takes a message that is larger than its bound.
      {"queue.buffering.max.messages", "10000000"},
      {"queue.buffering.max.kbytes", "2147483647"},
      {"allow.auto.create.topics", "false"},
      // A new topic's leaders take a moment to be ready.
      {"topic.metadata.refresh.fast.interval.ms", "20"},
      {"retry.backoff.ms", "20"},
  };
}

// To librdkafka a null pointer is no key or value at all, but an empty view may have one too.
void* data_of(const Value& part) {
  return part.is_null() ? nullptr : const_cast<char*>(part.text().empty() ? "" : part.text().data());
}

std::size_t size_of(const Value& part) { return part.is_null() ? 0 : part.text().size(); }

}  // namespace

Producer::Producer(const BoltOptions& options, const std::string& transactional_id, Limits limits)
    : id_(transactional_id),
      limits_(limits),
      client_(options.cluster, producer_properties(options, transactional_id, limits.batch),
              {.delivered = [this](const rd_kafka_message_t& message) { note_delivery(message); }}) {
  // Without a connection, librdkafka would look for the coordinator only after half a second.
  static_cast<void>(client_.metadata(&options.marker_topic));
  initialise();
}

Producer::~Producer() {
  if (in_transaction_) rd_kafka_error_destroy(rd_kafka_abort_transaction(client_.handle(), abort_timeout_ms));
}

// While an earlier transaction is being aborted, librdkafka asks again after half a second, or when called.
void Producer::initialise() {
  for (int wait_ms = 10, waited_ms = 0;; waited_ms += wait_ms, wait_ms += wait_ms / 4) {
    const Outcome outcome(rd_kafka_init_transactions(client_.handle(), wait_ms));
    if (!outcome || rd_kafka_error_is_retriable(outcome.get()) == 0 || waited_ms > request_timeout_ms)
      return check(outcome);
  }
}

rd_kafka_topic_t* Producer::topic(std::string_view name) {
  auto found = topics_.find(name);
  if (found == topics_.end()) [[unlikely]] {
    found =
        topics_.emplace(name, rd_kafka_topic_new(client_.handle(), std::string(name).c_str(), nullptr)).first;
    if (!found->second) raise(rd_kafka_last_error(), rd_kafka_err2str(rd_kafka_last_error()));
  }
  return found->second.get();
}

void Producer::send(const Message& message, std::int32_t partition) {
  if (!in_transaction_) [[unlikely]] {
    check(Outcome(rd_kafka_begin_transaction(client_.handle())));
    in_transaction_ = true;
  }
  if (in_flight_ > limits_.in_flight) wait_until(limits_.in_flight);
  rd_kafka_topic_t* to = topic(message.topic.text());
  const std::size_t charge = message.size() + queued_overhead;
  rd_kafka_headers_t* headers = message.headers.is_null() ? nullptr : unpack_headers(message.headers.text());
  const rd_kafka_resp_err_t error = rd_kafka_producev(
      client_.handle(), RD_KAFKA_VTYPE_RKT, to, RD_KAFKA_VTYPE_PARTITION, partition, RD_KAFKA_VTYPE_MSGFLAGS,
      RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY, data_of(message.key), size_of(message.key),
      RD_KAFKA_VTYPE_VALUE, data_of(message.value), size_of(message.value), RD_KAFKA_VTYPE_TIMESTAMP,
      message.time_ms.integer(), RD_KAFKA_VTYPE_HEADERS, headers, RD_KAFKA_VTYPE_OPAQUE,
      reinterpret_cast<void*>(charge),  // NOLINT(performance-no-int-to-ptr)
      RD_KAFKA_VTYPE_END);
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) [[unlikely]] {
    if (headers != nullptr) rd_kafka_headers_destroy(headers);
    explain(error);
  }
  in_flight_ += charge;
}

void Producer::note_delivery(const rd_kafka_message_t& message) {
  in_flight_ -= reinterpret_cast<std::size_t>(message._private);
  if (first_error_ == RD_KAFKA_RESP_ERR_NO_ERROR) first_error_ = message.err;
}

// Full batches go by themselves. The rest need a flush, which makes all overdue, and so is kept short.
void Producer::wait_a_little() {
  constexpr int quiet_ms = 5;
  constexpr int short_flush_ms = 3;
  constexpr int last_flush_ms = 20;
  if (in_flight_ <= limits_.batch) {
    rd_kafka_flush(client_.handle(), last_flush_ms);
  } else if (rd_kafka_poll(client_.handle(), quiet_ms) == 0) {
    rd_kafka_flush(client_.handle(), short_flush_ms);
  }
}

void Producer::wait_until(std::size_t in_flight) {
  for (Clock::time_point last_progress = Clock::now(); in_flight_ > in_flight;) {
    const std::size_t before = in_flight_;
    wait_a_little();
    if (first_error_ != RD_KAFKA_RESP_ERR_NO_ERROR) explain(first_error_);
    if (in_flight_ < before) last_progress = Clock::now();
    if (Clock::now() - last_progress > Duration(request_timeout_ms)) explain(RD_KAFKA_RESP_ERR__TIMED_OUT);
  }
}

void Producer::flush() { wait_until(0); }

void Producer::commit() {
  flush();
  check(Outcome(rd_kafka_commit_transaction(client_.handle(), request_timeout_ms)));
  in_transaction_ = false;
}

void Producer::check(const Outcome& outcome) {
  if (outcome) raise(rd_kafka_error_code(outcome.get()), rd_kafka_error_string(outcome.get()));
}

// A message mostly fails because its transaction has, and trying to begin another tells why.
void Producer::explain(rd_kafka_resp_err_t error) {
  std::array<char, 512> text{};
  const rd_kafka_resp_err_t fatal = rd_kafka_fatal_error(client_.handle(), text.data(), text.size());
  if (fatal != RD_KAFKA_RESP_ERR_NO_ERROR) raise(fatal, text.data());
  const Outcome outcome(rd_kafka_begin_transaction(client_.handle()));
  if (rd_kafka_error_code(outcome.get()) != RD_KAFKA_RESP_ERR__STATE) check(outcome);
  raise(error, rd_kafka_err2str(error));
}

void Producer::raise(rd_kafka_resp_err_t error, std::string_view text) {
  const std::string lead = "cannot write to Kafka at " + client_.options().brokers;
  switch (error) {
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_INVALID_MSG:
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
      throw Failure(rd_kafka_err2str(error));
    case RD_KAFKA_RESP_ERR__FENCED:
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH:
    case RD_KAFKA_RESP_ERR_INVALID_TXN_STATE:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_ID_MAPPING:
      fail(Error::Kind::superseded,
           "{}: another worker took over, or a batch outlasted transaction.timeout.ms", lead);
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      fail(Error::Kind::failed,
           "{}: transactional id '{}' is not allowed; grant Write on the prefix outfall-", lead, id_);
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      fail(Error::Kind::failed,
           "{}: a topic is not allowed; grant Write on those of `topic` and `marker_topic`", lead);
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_FOR_MESSAGE_FORMAT:
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
    case RD_KAFKA_RESP_ERR__INVALID_ARG:
      fail(Error::Kind::failed, "{}: {}", lead, text);
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
      fail(Error::Kind::unavailable, "{}: {}", lead,
           in_transaction_
               ? "it does not answer"
               : "it has no coordinator for transactions, as when there are fewer brokers than its "
                 "transaction.state.log.replication.factor");
    default:
      fail(Error::Kind::unavailable, "{}: {}", lead, text);
  }
}

}  // namespace outfall::kafka
