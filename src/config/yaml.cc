#include "config/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <utility>

#include "base/fail.h"
#include "base/text.h"

namespace outfall {
namespace {

using Kind = Setting::Kind;
// Names the place of a line, counted from zero.
using Place = std::function<std::string(int line)>;

constexpr std::size_t max_depth = 32;
constexpr std::string_view merge_key = "<<";

// Builds from the parser's events, since its own tree accepts duplicate keys and aliases without end.
class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(Place place) : place_(std::move(place)) {}

  Setting take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(started_, true)) refuse(mark, "more follows the end of the YAML document");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    finish(start(Kind::absent, mark), mark, anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    // "!" and "?" mark quoted and plain text. Any other local tag would silently drop out of the value.
    if (tag.size() > 1 && tag.starts_with('!')) refuse(mark, "a value that starts with ! needs quotes");
    Setting text = start(Kind::text, mark);
    text.value = value;
    charge(value.size(), mark);
    finish(std::move(text), mark, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse(mark, "an alias stands inside the value that it names");
    Setting alias = start(found->second.kind, mark);
    charge_copy(found->second, mark);
    alias.value = found->second.value;
    alias.items = found->second.items;
    finish(std::move(alias), mark, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(Kind::list, mark, anchor, style);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(Kind::map, mark, anchor, style);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  // A list or a map whose end has not come.
  struct Open {
    Setting setting;
    YAML::Mark mark;
    YAML::anchor_t anchor;
    bool flow;
    std::optional<std::string> key;  // Read, and waiting for its value.
    int key_line = 0;
    std::set<std::string> keys;
    Setting merged;
  };

  [[noreturn]] void refuse(const YAML::Mark& mark, std::string_view why) const {
    fail(Error::Kind::usage, "{}: {}", place_(mark.line), why);
  }

  void charge(std::size_t bytes, const YAML::Mark& mark) {
    bytes_ += bytes;
    if (bytes_ > max_expanded_bytes) {
      refuse(mark, "its values and aliases expand to more than " + show_size(max_expanded_bytes));
    }
  }
  void charge_copy(const Setting& setting, const YAML::Mark& mark) {
    charge(sizeof(Setting) + setting.key.size() + setting.where.size() + setting.value.size(), mark);
    for (const Setting& item : setting.items) charge_copy(item, mark);
  }

  Setting start(Kind kind, const YAML::Mark& mark) {
    Setting setting{.kind = kind};
    int line = mark.line;
    if (!open_.empty()) {
      const Open& parent = open_.back();
      setting.key = parent.key.value_or(parent.setting.key);
      if (parent.key) line = parent.key_line;
    }
    setting.where = setting.key.empty() ? place_(line) : place_(line) + ": " + setting.key;
    charge_copy(setting, mark);
    return setting;
  }

  void finish(Setting setting, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge_copy(setting, mark);
      anchors_[anchor] = setting;
    }
    if (open_.empty()) {
      root_ = std::move(setting);
      return;
    }
    Open& parent = open_.back();
    if (parent.setting.kind == Kind::map && !parent.key) {
      if (setting.kind != Kind::text) refuse(mark, "a key must be text; quote a value that starts with {");
      if (!parent.keys.insert(setting.value).second) refuse(mark, setting.value + ": is given twice");
      parent.key = std::move(setting.value);
      parent.key_line = mark.line;
    } else if (std::exchange(parent.key, {}) == merge_key) {
      parent.merged = std::move(setting);
    } else {
      parent.setting.items.push_back(std::move(setting));
    }
  }

  void open(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
    if (open_.size() == max_depth) refuse(mark, fmt::format("is nested more than {} deep", max_depth));
    open_.push_back({start(kind, mark), mark, anchor, style == YAML::EmitterStyle::Flow});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    std::vector<Setting>& items = done.setting.items;
    // To YAML, the template {topic} is a map.
    if (done.flow && done.keys.size() == 1 && items.size() == 1 && !items[0]) {
      items[0].refuse("has no value; a template that starts with { needs quotes");
    }
    for (const Setting& map : done.merged.list()) {
      for (const Setting& entry : map.entries()) {
        if (done.keys.insert(entry.key).second) items.push_back(entry);
      }
    }
    finish(std::move(done.setting), done.mark, done.anchor);
  }

  Place place_;
  bool started_ = false;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Setting> anchors_;
  std::size_t bytes_ = 0;
  Setting root_;
};

// What is probably wrong with a line that the parser refused.
std::string_view advise(std::string_view line) {
  if (line.find('{') != std::string_view::npos || line.find('%') != std::string_view::npos) {
    return "check its brackets, and put quotes around a template or a ${variable}";
  }
  return "check the indentation, quotes and brackets up to here";
}

Setting parse(std::string_view text, const Place& place) {
  std::vector<std::string> lines = split(text, '\n');
  if (lines.size() > 1 && lines.back().empty()) lines.pop_back();
  int number = 0;
  for (const std::string& line : lines) {
    if (!is_utf8(line) || line.find('\0') != std::string::npos) {
      fail(Error::Kind::usage, "{}: is not UTF-8 text; save it as UTF-8", place(number));
    }
    const std::size_t indent = line.find_first_not_of(" \t\r");
    if (indent != std::string::npos && line[indent] != '#' && line.find('\t') < indent) {
      fail(Error::Kind::usage, "{}: is indented with a tab; YAML needs spaces", place(number));
    }
    ++number;
  }
  // yaml-cpp misses an unclosed quote if the text ends in a line break, so it ends in a comment.
  std::istringstream input(join(lines, "\n") + "\n#");
  TreeBuilder builder(place);
  try {
    YAML::Parser parser(input);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const int line = std::clamp(error.mark.line, 0, number - 1);
    fail(Error::Kind::usage, "{}: is not valid YAML ({}); {}", place(line), error.msg, advise(lines[line]));
  }
  return builder.take();
}

}  // namespace

Setting parse_yaml_file(std::string_view text, const std::string& file) {
  Setting root = parse(text, [&](int line) { return fmt::format("{}:{}", file, line + 1); });
  root.where = file;
  return root;
}

Setting parse_yaml_flag(std::string_view text, const std::string& flag) {
  return parse(text, [&](int /*line*/) { return flag; });
}

}  // namespace outfall
