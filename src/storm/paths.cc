#include "storm/paths.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/fail.h"
#include "base/text.h"
#include "config/plugins.h"
#include "store/store.h"

namespace outfall::storm {
namespace {

namespace fs = std::filesystem;

// These hold the user's own keys.
bool is_free_form(const Setting& setting) {
  return setting.key == "config" || setting.key == "env" || setting.key == "properties";
}

struct Mention {
  enum class Role { file, word, directory };

  Setting* setting;
  Role role;
  fs::path base;  // Where a relative path starts.
};

void mention_each(Setting& list, Mention::Role role, const fs::path& base, std::vector<Mention>& mentions) {
  if (list.kind == Setting::Kind::text) mentions.push_back({&list, role, base});
  if (list.kind != Setting::Kind::list) return;
  for (Setting& item : list.items) mention_each(item, role, base, mentions);
}

void find_in_options(Setting& options, const fs::path& beside, std::vector<Mention>& mentions) {
  const bool is_shell = options.kind == Setting::Kind::map && lower_case(options["type"].value) == "shell";
  const fs::path runs_in = !is_shell              ? ""
                           : options["directory"] ? fs::path(options["directory"].value)
                                                  : beside;
  for (Setting& option : options.items) {
    if (option.key == "command") mention_each(option, Mention::Role::word, runs_in, mentions);
    if (option.key == "directory" && is_shell) mention_each(option, Mention::Role::directory, "", mentions);
    if (option.key.ends_with("schema")) mention_each(option, Mention::Role::file, "", mentions);
    if (!is_free_form(option)) find_in_options(option, beside, mentions);
  }
}

std::vector<Mention> find_mentions(Setting& document, const fs::path& beside) {
  std::vector<Mention> mentions;
  for (Setting& entry : document.items) {
    if (entry.key == plugins_option.name) mention_each(entry, Mention::Role::file, beside, mentions);
    if (entry.key != "spouts" && entry.key != "bolts") continue;
    for (Setting& component : entry.items) find_in_options(component, beside, mentions);
  }
  return mentions;
}

// The text may be anything, such as a whole script.
bool is_there(const Mention& mention, const fs::path& path) {
  std::error_code ignored;
  return mention.role == Mention::Role::directory ? is_directory(path, ignored)
                                                  : is_regular_file(path, ignored);
}

bool is_script(const fs::path& path) {
  constexpr std::array extensions{".py", ".rb", ".js", ".mjs", ".pl", ".pm", ".php", ".lua", ".sh"};
  return std::ranges::find(extensions, path.extension()) != extensions.end();
}

class Shipment {
 public:
  void add_file(const fs::path& path) { paths.insert(normal_path(absolute(path).string())); }

  void add_tree(const fs::path& directory) {
    add_file(directory);
    for (const auto& entry : fs::directory_iterator(directory)) {
      if (entry.path().filename().string().starts_with('.')) continue;
      if (entry.is_regular_file()) add_file(entry);
      if (entry.is_directory() && !entry.is_symlink()) add_tree(entry);
    }
  }

  // With what it is likely to import.
  void add_script(const fs::path& script) {
    std::error_code unreadable;
    for (const auto& entry : fs::directory_iterator(absolute(script).parent_path())) {
      if (entry.is_regular_file(unreadable) && entry.path().extension() == script.extension())
        add_file(entry);
      if (script.extension() == ".py" && exists(entry.path() / "__init__.py", unreadable)) add_tree(entry);
    }
  }

  std::set<std::string> paths;
};

void check_place(const Setting& place, bool may_use_local_disk) {
  const std::string url = lower_case(place.value);
  const bool is_path = url.find("://") == std::string::npos && !url.starts_with("file:");
  if (url.empty() || !(is_path || url.starts_with("file:") || url.starts_with("sqlite:"))) return;
  if (is_path && !url.starts_with('/')) {
    place.refuse(fmt::format(
        "'{}' would be inside a worker's directory, which Storm deletes; give a URL or an absolute path",
        place.value));
  }
  if (!may_use_local_disk) {
    place.refuse(
        "is on a local disk, and the cluster has several hosts, so records could land twice; use a server "
        "such as "
        "HDFS, or pass --shared-disk if every supervisor mounts that disk");
  }
}

void check_places_in(const Setting& options, bool may_use_local_disk) {
  for (const Setting& option : options.items) {
    if (option.key == "url" || option.key == "move") check_place(option, may_use_local_disk);
    if (option.key == "after" || option.key == "on_rotate" || option.key.empty()) {
      check_places_in(option, may_use_local_disk);
    }
  }
}

}  // namespace

std::set<std::string> files_to_ship(Setting document, const std::string& topology_file,
                                    const std::vector<std::string>& extras) try {
  Shipment shipment;
  for (const Mention& mention : find_mentions(document, fs::path(topology_file).parent_path())) {
    const fs::path path = mention.base / mention.setting->value;
    if (!is_there(mention, path)) continue;
    if (mention.role == Mention::Role::directory) {
      shipment.add_tree(path);
    } else if (is_script(path)) {
      shipment.add_script(path);
    } else if (mention.role == Mention::Role::file || !mention.setting->value.starts_with('/')) {
      shipment.add_file(path);  // An absolute word, such as /usr/bin/python3 or a key, is the worker's own.
    }
  }
  for (const std::string& extra : extras) {
    if (fs::is_directory(extra)) {
      shipment.add_tree(extra);
    } else if (fs::is_regular_file(extra)) {
      shipment.add_file(extra);
    } else {
      fail(Error::Kind::usage, "--ship: {} is no file or directory", extra);
    }
  }
  return shipment.paths;
} catch (const fs::filesystem_error& error) {
  fail(Error::Kind::usage, "cannot ship {}: {}", error.path1().string(), error.code().message());
}

void point_at_copies(Setting& document, const std::string& root) {
  for (const Mention& mention : find_mentions(document, "")) {
    std::string& path = mention.setting->value;
    const std::string copy = root + normal_path(path);
    if (path.starts_with('/') && is_there(mention, copy)) path = copy;
  }
}

void check_data_places(const Setting& document, bool may_use_local_disk) {
  for (const char* side : {"spouts", "bolts"}) {
    for (const Setting& component : document[side].items) {
      const std::string type = lower_case(component["type"].value);
      if (type == "files" || type == "sql") check_places_in(component, may_use_local_disk);
    }
  }
  check_place(document["state"], may_use_local_disk);
}

}  // namespace outfall::storm
