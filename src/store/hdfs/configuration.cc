#include "store/hdfs/configuration.h"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <pugixml.hpp>

#include "base/fail.h"
#include "base/text.h"
#include "store/store.h"

namespace outfall::hdfs {
namespace {

constexpr int max_include_depth = 16;
constexpr int max_substitutions = 20;

std::string current_name(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 5> deprecated{{
      {"fs.default.name", "fs.defaultFS"},
      {"dfs.block.size", "dfs.blocksize"},
      {"dfs.socket.timeout", "dfs.client.socket-timeout"},
      {"dfs.umaskmode", "fs.permissions.umask-mode"},
      {"io.bytes.per.checksum", "dfs.bytes-per-checksum"},
  }};
  for (const auto& [old_name, new_name] : deprecated) {
    if (name == old_name) return std::string(new_name);
  }
  return std::string(name);
}

bool is_there(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

// Whatever its namespace prefix.
bool is_named(const pugi::xml_node& node, std::string_view name) {
  const std::string_view full = node.name();
  return full.substr(full.find(':') + 1) == name;
}

// A part of a property, which is written as an element or as an attribute.
std::string part(const pugi::xml_node& property, const char* name) {
  std::string text;
  for (const pugi::xml_node& piece : property.child(name)) text += piece.value();
  return text.empty() ? property.attribute(name).value() : text;
}

}  // namespace

Configuration::Configuration(const std::string& directory) {
  if (!is_there(directory))
    fail(Error::Kind::usage, "HADOOP_CONF_DIR is {}, which does not exist", directory);
  for (const char* name : {"core-site.xml", "hdfs-site.xml"}) {
    if (const std::string path = fmt::format("{}/{}", directory, name); is_there(path)) read_file(path, 0);
  }
}

void Configuration::read_file(const std::string& path, int depth) {
  if (depth > max_include_depth) fail(Error::Kind::usage, "cannot read {}: it includes itself", path);
  pugi::xml_document document;
  if (const pugi::xml_parse_result result = document.load_file(path.c_str()); !result) {
    fail(Error::Kind::usage, "cannot read {}: {} at byte {}", path, result.description(), result.offset);
  }
  read_children(document, path, depth);
}

void Configuration::read_children(const pugi::xml_node& parent, const std::string& path, int depth) {
  for (const pugi::xml_node& node : parent) {
    if (is_named(node, "configuration")) read_children(node, path, depth);
    if (is_named(node, "property")) read_property(node);
    if (!is_named(node, "include")) continue;

    std::string target = node.attribute("href").value();
    if (target.starts_with("file:")) target.erase(0, target.find(':') + 1);
    if (!target.starts_with('/')) target = fmt::format("{}/{}", parent_of(path), target);
    if (is_there(target)) {
      read_file(target, depth + 1);
    } else if (const auto fallback =
                   node.find_child([](auto child) { return is_named(child, "fallback"); })) {
      read_children(fallback, path, depth);
    } else {
      fail(Error::Kind::usage, "cannot read {}: it includes {}, which does not exist", path, target);
    }
  }
}

void Configuration::read_property(const pugi::xml_node& property) {
  const std::string name = current_name(trim(part(property, "name")));
  if (final_.contains(name)) return;
  if (std::string value = part(property, "value"); !value.empty()) values_[name] = std::move(value);
  if (trim(part(property, "final")) == "true") final_.insert(name);
}

std::optional<std::string> Configuration::variable(const std::string& name) const {
  if (name == "user.name") return login_name();
  if (!name.starts_with("env.")) {
    const auto found = values_.find(current_name(name));
    return found == values_.end() ? std::nullopt : std::optional(found->second);
  }
  // As in a shell, env.X-default stands in for an unset variable, and env.X:-default for an empty one too.
  const std::string reference = name.substr(name.find('.') + 1);
  const std::size_t dash = reference.find('-');
  if (dash == std::string::npos || dash == 0) return environment(reference);
  const bool colon = reference[dash - 1] == ':';
  auto value = environment(reference.substr(0, colon ? dash - 1 : dash));
  if (!value || (colon && value->empty())) return reference.substr(dash + 1);
  return value;
}

std::optional<std::string> Configuration::get(const std::string& name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) return std::nullopt;
  std::string value = found->second;
  for (int count = 0; count <= max_substitutions; ++count) {
    // The innermost reference comes first. An unknown one stays as it is, and ends the expansion.
    const std::size_t close = value.find('}', value.find("${"));
    if (close == std::string::npos) return std::string(trim(value));
    const std::size_t open = value.rfind("${", close);
    const auto replacement = variable(value.substr(open + 2, close - open - 2));
    if (!replacement) return std::string(trim(value));
    value.replace(open, close + 1 - open, *replacement);
  }
  fail(Error::Kind::usage, "Hadoop's {} needs more than {} substitutions: does it refer to itself?", name,
       max_substitutions);
}

std::vector<std::string> Configuration::names_starting(const std::string& prefix) const {
  std::vector<std::string> names;
  for (auto at = values_.lower_bound(prefix); at != values_.end() && at->first.starts_with(prefix); ++at)
    names.push_back(at->first);
  return names;
}

std::optional<std::string> login_name() {
  passwd account{};
  passwd* found = nullptr;
  std::array<char, 16384> strings{};
  getpwuid_r(geteuid(), &account, strings.data(), strings.size(), &found);
  return found == nullptr ? std::nullopt : std::optional<std::string>(account.pw_name);
}

std::optional<std::string> environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

}  // namespace outfall::hdfs
