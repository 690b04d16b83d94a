#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace pugi {
class xml_node;
}

namespace outfall::hdfs {

// Hadoop's XML properties. Whatever is wrong with them is a usage Error.
class Configuration {
 public:
  Configuration() = default;
  // Reads core-site.xml and hdfs-site.xml, where they exist.
  explicit Configuration(const std::string& directory);

  // Trimmed, with ${...} expanded.
  [[nodiscard]] std::optional<std::string> get(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> names_starting(const std::string& prefix) const;

 private:
  void read_file(const std::string& path, int depth);
  void read_children(const pugi::xml_node& parent, const std::string& path, int depth);
  void read_property(const pugi::xml_node& property);
  [[nodiscard]] std::optional<std::string> variable(const std::string& name) const;

  std::map<std::string, std::string> values_;
  std::set<std::string> final_;
};

// The name of the account that runs this process, if it has one.
[[nodiscard]] std::optional<std::string> login_name();
[[nodiscard]] std::optional<std::string> environment(const std::string& name);

}  // namespace outfall::hdfs
