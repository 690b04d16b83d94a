#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "connectors/parse/schema_registry.h"
#include "format/avro/schema.h"

namespace outfall::parse {

// The schema that messages were written with.
class WriterSchema {
 public:
  // The last text is its own, and may refer to the others. A Failure if one is wrong.
  explicit WriterSchema(const std::vector<std::string>& texts);

  [[nodiscard]] const avro::Node& root() const { return *root_; }
  // The field `__type` of a message, by its branch of the root. What is no record stands in a field `value`.
  [[nodiscard]] std::string_view type_of(const avro::Node& branch) const;

 private:
  avro::Schemas schemas_;
  const avro::Node* root_ = nullptr;
  mutable std::mutex mutex_;
  mutable std::map<const avro::Node*, std::string> types_;
};

// The options `schema` and `registry` of the Avro parser, and the schemas that it has fetched. Safe on any
// thread.
class AvroSchemas {
 public:
  explicit AvroSchemas(const Setting& options);

  void check() const;
  // Null if each message names its own.
  [[nodiscard]] const std::shared_ptr<const WriterSchema>& given() const { return given_; }
  // A Failure if there is none of that id, and an Error if the registry cannot tell.
  [[nodiscard]] std::shared_ptr<const WriterSchema> find(std::uint32_t id);

 private:
  struct Known {
    std::shared_ptr<const WriterSchema> schema;
    std::string fault;  // In its place, for a moment.
    Clock::time_point fetched;
  };

  [[nodiscard]] Known fetch(std::uint32_t id);

  std::shared_ptr<const WriterSchema> given_;
  std::optional<SchemaRegistry> registry_;
  std::mutex mutex_;
  std::map<std::uint32_t, Known> known_;
  std::size_t known_bytes_ = 0;
};

}  // namespace outfall::parse
