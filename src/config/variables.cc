#include "config/variables.h"

#include <cstdlib>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/small_file.h"
#include "base/text.h"
#include "config/secrets.h"
#include "config/yaml.h"
#include "outfall/log.h"

namespace outfall {
namespace {

class Substitution {
 public:
  Substitution(const std::vector<std::string>& assignments, const StandInFor& stand_in)
      : stand_in_(stand_in) {
    for (const std::string& assignment : assignments) {
      const std::size_t equals = assignment.find('=');
      if (equals == 0 || equals == std::string::npos) fail(Error::Kind::usage, "--set: expected NAME=VALUE");
      const std::string name = assignment.substr(0, equals);
      const std::string value = assignment.substr(equals + 1);
      hide_secrets(name, value);
      if (!given_.emplace(name, value).second) fail(Error::Kind::usage, "--set {}: is given twice", name);
    }
  }

  void apply(Setting& setting) {
    setting.value = expand(setting);
    for (Setting& item : setting.items) apply(item);
  }

  // A misspelt --set is both unused and missing, and only the first message can give the right name.
  void finish() const {
    for (const auto& [name, value] : given_) {
      if (wanted_.contains(name)) continue;
      fail(Error::Kind::usage, "--set {}: the topology has no ${{{}}}{}", name, name,
           wanted_.empty() ? "" : "; " + suggest(name, {wanted_.begin(), wanted_.end()}));
    }
    if (!first_missing_.empty()) throw Error(Error::Kind::usage, first_missing_);
  }

 private:
  std::string expand(const Setting& setting) {
    std::string result;
    std::string_view rest = setting.value;
    for (std::size_t start = 0; (start = rest.find("${")) != std::string_view::npos;) {
      const std::string_view before = rest.substr(0, start);
      rest.remove_prefix(start + 2);
      result += before;
      if (before.ends_with('$')) {
        result += '{';
        continue;
      }
      const std::size_t end = rest.find('}');
      if (end == 0 || end == std::string_view::npos) {
        setting.refuse("${ needs a name and a closing }; write $${ for those two characters");
      }
      const std::string value = look_up(std::string(rest.substr(0, end)), setting);
      bytes_ += value.size();
      if (bytes_ > max_expanded_bytes) {
        setting.refuse("the variables expand to more than " + show_size(max_expanded_bytes));
      }
      result += value;
      rest.remove_prefix(end + 1);
    }
    return result.append(rest);
  }

  std::string look_up(const std::string& name, const Setting& setting) {
    const std::size_t colon = name.find(':');
    if (colon == std::string::npos) return from_command_line(name, setting);
    const std::string argument = name.substr(colon + 1);
    if (stand_in_ && (name.starts_with("env:") || name.starts_with("file:"))) return stand_in_(name, setting);
    if (name.starts_with("env:")) return from_environment(argument, setting);
    if (name.starts_with("file:")) return from_file(argument, setting);
    setting.refuse(fmt::format("${{{}}} is none of ${{NAME}}, ${{env:NAME}} and ${{file:PATH}}", name));
  }

  std::string from_command_line(const std::string& name, const Setting& setting) {
    wanted_.insert(name);
    if (const auto found = given_.find(name); found != given_.end()) return found->second;
    if (first_missing_.empty()) {
      first_missing_ = fmt::format("{}: ${{{}}} has no value; add --set {}=VALUE", setting.where, name, name);
    }
    return {};
  }

  static std::string from_environment(const std::string& name, const Setting& setting) {
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) setting.refuse(fmt::format("the environment variable {} is not set", name));
    hide_secrets(name, value);
    return value;
  }

  // Each file is read once, since it may be a pipe.
  std::string from_file(const std::string& path, const Setting& setting) {
    const auto [file, is_new] = files_.try_emplace(path);
    std::string& text = file->second;
    if (!is_new) return text;
    try {
      text = read_small_file(path);
    } catch (const Error& error) {
      setting.refuse(error.what());
    }
    text.erase(text.find_last_not_of("\r\n") + 1);
    log::hide(text);
    return text;
  }

  const StandInFor& stand_in_;
  std::map<std::string, std::string> given_;
  std::map<std::string, std::string> files_;
  std::set<std::string> wanted_;
  std::string first_missing_;
  std::size_t bytes_ = 0;
};

}  // namespace

void substitute_variables(Setting& tree, const std::vector<std::string>& assignments,
                          const StandInFor& stand_in) {
  Substitution substitution(assignments, stand_in);
  substitution.apply(tree);
  substitution.finish();
}

}  // namespace outfall
