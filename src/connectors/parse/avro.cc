#include <fmt/core.h>

#include "base/endian.h"
#include "connectors/parse/avro_schemas.h"
#include "connectors/parse/record_parser.h"
#include "format/avro/avro_format.h"
#include "format/avro/decoder.h"

namespace outfall::parse {
namespace {

// A zero, and the schema's id.
constexpr std::size_t confluent_header_size = 5;
// So that a task neither asks the shared cache for each message, nor keeps all that it has ever met.
constexpr std::size_t most_recent_schemas = 256;
constexpr std::size_t usual_json_size = 1 << 20;

class AvroParser final : public RecordParser {
 public:
  AvroParser(AvroSchemas& schemas, const Layout& layout) : schemas_(schemas), layout_(layout) {
    for (std::size_t slot = 0; slot < layout.slots.size(); ++slot) {
      if (slot != layout.whole_record && slot != layout.record_type)
        wanted_.add_path(layout.slots[slot].name, slot);
    }
  }

  void begin_block() override {
    if (json_.capacity() > usual_json_size) json_ = {};
    if (recent_.size() > most_recent_schemas) recent_.clear();
  }

  bool parse(const Record& record, Value* values, Block& arena) override {
    ByteCursor data(record.text);
    Use& use = use_of(data);
    const avro::Node& branch = decode(record.text, use.schema->root(), data, values, arena);
    if (layout_.whole_record) values[*layout_.whole_record] = Value::json(arena.keep(json_.view()));
    if (layout_.record_type) {
      if (std::exchange(use.branch, &branch) != &branch) use.type = use.schema->type_of(branch);
      arena.hold(use.schema);
      values[*layout_.record_type] = use.type;
    }
    return true;
  }

 private:
  // A schema, and what its last message was.
  struct Use {
    std::shared_ptr<const WriterSchema> schema;
    const avro::Node* branch = nullptr;
    std::string_view type;
  };

  Use& use_of(ByteCursor& data) {
    if (given_.schema) return given_;
    if (data.rest().size() < confluent_header_size || data.rest()[0] != 0)
      throw Failure(
          "it does not start as a message of Confluent's format does, with a zero and a schema's id");
    const std::uint32_t id = big_endian(data.bytes(confluent_header_size));
    const auto found = recent_.find(id);
    return found != recent_.end() ? found->second : recent_.emplace(id, Use{schemas_.find(id)}).first->second;
  }

  // Fills `json_`, and returns the message's branch of the root.
  const avro::Node& decode(std::string_view message, const avro::Node& root, ByteCursor& data, Value* values,
                           Block& arena) try {
    const avro::Node& branch = avro::take_branch(root, data);
    const bool is_record = branch.kind == avro::Node::Kind::record;
    const Wanted* wanted = is_record ? &wanted_ : wanted_.find("value");
    const avro::Picks picks{wanted != nullptr ? *wanted : nothing_, values, arena};
    json_.resize(0);
    if (!is_record) json_.append(R"({"value":)");
    avro::append_as_json(branch, data, avro::most_json_for(message.size()), json_, &picks);
    if (!is_record) json_.push_back('}');
    if (!data.empty()) throw Failure(fmt::format("{} bytes are left over", data.rest().size()));
    return branch;
  } catch (const Failure& failure) {
    const bool may_name_schema = given_.schema && message.size() >= confluent_header_size && message[0] == 0;
    throw Failure(fmt::format("it is not Avro of its schema: {}{}", failure.what(),
                              message.starts_with(avro_magic) ? "; it is a whole container file"
                              : may_name_schema ? "; a message of Confluent's format needs 'registry'"
                                                : ""));
  }

  AvroSchemas& schemas_;
  const Layout& layout_;
  Wanted wanted_;
  const Wanted nothing_;
  Use given_{schemas_.given()};
  std::map<std::uint32_t, Use> recent_;
  Buffer json_;
};

}  // namespace

std::unique_ptr<RecordParser> make_avro_parser(const ParseOptions& options, const Layout& layout) {
  return std::make_unique<AvroParser>(*options.avro, layout);
}

}  // namespace outfall::parse
