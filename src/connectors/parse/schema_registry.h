#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "outfall/options.h"

namespace outfall::parse {

// A client of Confluent's schema registry. Safe on any thread. A registry that is away is an `unavailable`
// Error.
class SchemaRegistry {
 public:
  // A URL, or a map.
  explicit SchemaRegistry(const Setting& setting);

  void check() const;
  // The texts of the schemas that it refers to, and then its own. A Failure if the id has no Avro schema.
  [[nodiscard]] std::vector<std::string> schemas_of(std::uint32_t id) const;

 private:
  struct Reply {
    long status = 0;
    std::string body;
  };

  [[nodiscard]] Reply get(const std::string& path) const;
  // Empty if the registry has no such thing.
  [[nodiscard]] std::optional<std::string> body_of(Reply reply) const;
  // `paths` are those that have been asked for.
  void add_schemas(const std::string& path, std::vector<std::string>& paths,
                   std::vector<std::string>& texts) const;

  std::string url_;  // With no login, and no slash at its end.
  std::string user_;
  std::string password_;
  std::string authority_;
  std::string certificate_;
  std::string key_;
};

}  // namespace outfall::parse
