#include "connectors/parse/avro_schemas.h"

#include "base/fail.h"
#include "base/small_file.h"
#include "base/text.h"

namespace outfall::parse {
namespace {

// Of schemas' texts. Parsed, they take about ten times that.
constexpr std::size_t most_known_bytes = 4 << 20;
constexpr std::size_t bytes_of_entry = 100;
constexpr auto ask_again_after = std::chrono::seconds(2);

void append_as_json(const Setting& setting, Buffer& out) {
  if (setting.kind == Setting::Kind::text) return Value(setting.value).append_json(out);
  if (!setting) return out.append("null");
  const bool is_map = setting.kind == Setting::Kind::map;
  out.push_back(is_map ? '{' : '[');
  for (const Setting& item : setting.items) {
    if (&item != setting.items.data()) out.push_back(',');
    if (is_map) Value(item.key).append_json(out), out.push_back(':');
    append_as_json(item, out);
  }
  out.push_back(is_map ? '}' : ']');
}

std::shared_ptr<const WriterSchema> given_schema(const Setting& setting) try {
  Buffer text;
  if (setting.kind != Setting::Kind::text) {
    append_as_json(setting, text);
  } else {
    const bool is_json = trim(setting.value).find_first_of("{[\"") == 0;
    text.append(is_json ? setting.value : read_small_file(setting.value));
  }
  return std::make_shared<WriterSchema>(std::vector{std::string(text.view())});
} catch (const Failure& failure) {
  setting.refuse(fmt::format("is no Avro schema: {}", failure.what()));
}

}  // namespace

WriterSchema::WriterSchema(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) root_ = &schemas_.parse(text);
}

std::string_view WriterSchema::type_of(const avro::Node& branch) const {
  const std::lock_guard lock(mutex_);
  std::string& text = types_[&branch];
  if (!text.empty()) return text;
  schema::Type type;
  if (branch.kind != avro::Node::Kind::record) {
    type.children.emplace_back(avro::type_of(branch)).name = "value";
  } else if (!branch.children.empty()) {
    type = avro::type_of(branch);
  }
  return text = branch.full_name.substr(0, branch.full_name.find('\n')) + '\n' + schema::to_text(type);
}

AvroSchemas::AvroSchemas(const Setting& options) {
  if (!options["schema"] == !options["registry"])
    options.refuse(
        "avro needs either 'schema', for bare messages, or 'registry', for those of Confluent's format");
  if (options["schema"]) given_ = given_schema(options["schema"]);
  if (options["registry"]) registry_.emplace(options["registry"]);
}

void AvroSchemas::check() const {
  if (registry_) registry_->check();
}

std::shared_ptr<const WriterSchema> AvroSchemas::find(std::uint32_t id) {
  const Blocking blocking;
  const std::lock_guard lock(mutex_);
  auto found = known_.find(id);
  if (found == known_.end() ||
      (!found->second.schema && Clock::now() > found->second.fetched + ask_again_after)) {
    if (known_bytes_ > most_known_bytes) known_.clear(), known_bytes_ = 0;
    found = known_.insert_or_assign(id, fetch(id)).first;
  }
  if (!found->second.schema) throw Failure(found->second.fault);
  return found->second.schema;
}

AvroSchemas::Known AvroSchemas::fetch(std::uint32_t id) try {
  known_bytes_ += bytes_of_entry;
  const std::vector<std::string> texts = registry_->schemas_of(id);
  for (const std::string& text : texts) known_bytes_ += text.size();
  return {std::make_shared<WriterSchema>(texts)};
} catch (const Failure& failure) {
  return {.fault = fmt::format("its schema, id {}, cannot be used: {}", id, failure.what()),
          .fetched = Clock::now()};
}

}  // namespace outfall::parse
