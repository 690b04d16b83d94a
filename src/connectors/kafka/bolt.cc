#include "connectors/kafka/bolt.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "connectors/kafka/headers.h"
#include "connectors/kafka/target.h"

namespace outfall::kafka {
namespace {

std::optional<std::size_t> find_field(const Stream& stream, std::string_view name) {
  return std::ranges::count(stream.fields, name) > 0 ? std::optional(stream.index_of(name)) : std::nullopt;
}

// Null if the field `value` goes as it is.
const Chosen<RecordFormat>* format_for(const BoltOptions& options, const Stream& input) {
  if (options.format) return options.format->name() == "lines" ? nullptr : &*options.format;
  return input.raw ? nullptr : &options.parsed_format;
}

class Filler {
 public:
  explicit Filler(const Template& text)
      : texts_(text.texts), fields_(text.variables.begin(), text.variables.end()) {}

  // A template that is only a field is null if that is. The view lasts until the next call.
  std::optional<std::string_view> fill(const Tuple& tuple) {
    if (fields_.empty()) return texts_[0];
    text_.resize(0);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      text_.append(texts_[i]);
      fields_[i].of(tuple).append_text(text_);
    }
    text_.append(texts_.back());
    if (text_.empty() && fields_.size() == 1 && fields_[0].of(tuple).is_null()) return {};
    return text_.view();
  }

  void require_fields(const Tuple& tuple) {
    for (Field& field : fields_) {
      if (const Value& value = field.of(tuple); value.is_null() || value.bytes().empty())
        throw Failure(fmt::format("its topic needs the field '{}', which is null or empty", field.name()));
    }
  }

 private:
  std::vector<std::string> texts_;
  std::vector<Field> fields_;
  Buffer text_;
};

class KafkaTask final : public BlockBolt {
 public:
  KafkaTask(const BoltOptions& options, BoltContext& context)
      : options_(options), context_(context), topic_(options.topic) {
    if (options.key) key_.emplace(*options.key);
    for (const auto& [name, text] : options.headers) headers_.emplace_back(name, Filler(text));
  }

  void execute(const Block& input) override {
    const Reading& reading = reading_of(input.stream());
    const std::shared_ptr<const Block> owner = input.shared_from_this();
    for (std::size_t row = 0; row < input.size(); ++row) {
      const Tuple tuple = input[row];
      Block& output = context_.output();
      try {
        if (const std::optional<Message> message = make_message(tuple, reading, output)) {
          output.hold(owner);
          const auto& [topic, key, value, headers, time] = *message;
          output.add_copy(tuple.origin(), std::array{topic, key, value, headers, time}, false);
        }
      } catch (const Failure& failure) {
        context_.reject(tuple, failure.what());
      }
    }
  }

 private:
  // Where the parts of a message are in the tuples of one stream.
  struct Reading {
    std::unique_ptr<RecordFormat> format;
    std::size_t value = 0;  // Without a format.
    std::optional<std::size_t> key;
    std::optional<std::size_t> headers;
  };

  const Reading& reading_of(const Stream& input) {
    const auto [place, is_new] = readings_.try_emplace(&input);
    Reading& reading = place->second;
    if (!is_new) return reading;
    if (const Chosen<RecordFormat>* format = format_for(options_, input)) {
      reading.format = format->for_task(context_);
    } else {
      reading.value = input.index_of("value");
    }
    if (options_.own_key) reading.key = find_field(input, input.raw ? "key" : record_key_field);
    if (options_.own_headers && input.raw) reading.headers = find_field(input, "headers");
    return reading;
  }

  // Empty if the format skips the tuple. It points into the tuple or the arena.
  std::optional<Message> make_message(const Tuple& tuple, const Reading& reading, Block& arena) {
    Message message{.topic = topic_of(tuple, arena), .time_ms = 0};
    if (!reading.format) {
      message.value = as_bytes(tuple[reading.value], arena);
    } else if (const auto record = write(tuple, *reading.format)) {
      message.value = keep(*record, tuple, arena);
    } else {
      return {};
    }
    if (reading.key) {
      message.key = as_bytes(tuple[*reading.key], arena);
    } else if (const auto key = key_ ? key_->fill(tuple) : std::nullopt) {
      message.key = arena.keep(*key);
    }
    text_.resize(0);
    if (reading.headers && !tuple[*reading.headers].is_null())
      pack_json_headers(tuple[*reading.headers].text(), text_);
    for (auto& [name, value] : headers_) pack_header(name, value.fill(tuple), text_);
    if (!text_.empty()) message.headers = arena.keep(text_.view());
    if (options_.source_time && tuple.origin() != nullptr)
      message.time_ms = std::max<std::int64_t>(tuple.origin()->time_ms, 0);
    if (message.size() > options_.largest_message) {
      throw Failure(
          fmt::format("its message of {} is larger than the {} of message.max.bytes in `properties`",
                      show_size(message.size()), show_size(options_.largest_message)));
    }
    return message;
  }

  std::string_view topic_of(const Tuple& tuple, Block& arena) {
    if (options_.topic.variables.empty()) return options_.topic_text;
    topic_.require_fields(tuple);
    const std::string_view name = *topic_.fill(tuple);
    if (name != good_topic_) {
      constexpr std::size_t shown = 250;
      if (const std::string fault = options_.fault_of_topic(name); !fault.empty())
        throw Failure(fmt::format("'{}' {}", name.substr(0, shown), fault));
      good_topic_ = name;
    }
    return arena.keep(name);
  }

  std::optional<std::string_view> write(const Tuple& tuple, RecordFormat& format) {
    text_.resize(0);
    if (!format.write(tuple, text_)) return {};
    std::string_view record = text_.view();
    if (record.ends_with('\n')) record.remove_suffix(record.ends_with("\r\n") ? 2 : 1);
    return record;
  }

  // The journal stores a record that is its source's own bytes only once.
  static std::string_view keep(std::string_view record, const Tuple& tuple, Block& arena) {
    const Origin* origin = tuple.origin();
    return origin != nullptr && origin->bytes == record ? origin->bytes : arena.keep(record);
  }

  static Value as_bytes(const Value& value, Block& arena) {
    return value.is_null() || value.has_text() ? value : arena.keep(value.to_string());
  }

  const BoltOptions& options_;
  BoltContext& context_;
  std::map<const Stream*, Reading> readings_;
  Filler topic_;
  std::string good_topic_;
  std::optional<Filler> key_;
  std::vector<std::pair<std::string, Filler>> headers_;
  Buffer text_;
};

class KafkaBolt final : public Operator {
 public:
  KafkaBolt(const Setting& options, const Registry& registry)
      : options_(options, registry), target_(options_) {}

  // Which fields hold the value, the key and the headers depends on the input, which is not known yet.
  [[nodiscard]] Reads reads() const override { return {.fields = named_fields(), .all = true}; }

  [[nodiscard]] std::vector<Stream> streams(std::span<const Stream* const> inputs,
                                            const Reads& /*wanted*/) const override {
    for (const Stream* input : inputs) {
      for (const std::string& field : named_fields()) static_cast<void>(input->index_of(field));
    }
    if (options_.format) options_.format->sample().check(inputs);
    return {Message::stream()};
  }

  [[nodiscard]] bool is_one_to_one() const override { return true; }
  [[nodiscard]] Target* target() override { return &target_; }

  [[nodiscard]] std::unique_ptr<BlockBolt> make_task(BoltContext& context) override {
    target_.set_memory(context.info().memory);
    return std::make_unique<KafkaTask>(options_, context);
  }

 private:
  [[nodiscard]] std::set<std::string, std::less<>> named_fields() const {
    auto fields = (options_.format ? options_.format->sample().reads() : Reads()).fields;
    const auto add = [&](const Template& text) {
      fields.insert(text.variables.begin(), text.variables.end());
    };
    add(options_.topic);
    if (options_.key) add(*options_.key);
    for (const auto& [name, text] : options_.headers) add(text);
    return fields;
  }

  const BoltOptions options_;
  KafkaTarget target_;
};

}  // namespace

BoltType bolt_type() {
  return {"kafka", "Writes records to Kafka topics, exactly once for read_committed readers",
          BoltOptions::declare(), [](const Setting& options, const Registry& known) {
            return std::make_shared<KafkaBolt>(options, known);
          }};
}

}  // namespace outfall::kafka
