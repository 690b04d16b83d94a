#pragma once

#include <deque>
#include <string>
#include <vector>

#include "outfall/error.h"
#include "outfall/options.h"

namespace outfall::importing {

// A value in the new topology. Its `where` is the line of the old file that it stems from, so that what the
// topology's own checks refuse is reported there.
[[nodiscard]] Setting text_at(const Setting& origin, std::string key, std::string value);
[[nodiscard]] Setting map_at(const Setting& origin, std::string key, std::vector<Setting> entries);
[[nodiscard]] Setting list_at(const Setting& origin, std::string key, const std::vector<std::string>& texts);
// A secret's value becomes a variable of the environment.
[[nodiscard]] Setting without_secrets(Setting value);

// As YAML on one line, without its key. It is the same for equal values.
[[nodiscard]] std::string written(const Setting& value);
// "FILE:LINE" of a setting's `where`, and its LINE alone.
[[nodiscard]] std::string place_of(const Setting& setting);
[[nodiscard]] int line_of(const Setting& setting);
// With each character that a component's name cannot hold replaced.
[[nodiscard]] std::string as_name(std::string_view text);

// The options of a spout, a bolt or the whole topology, with their comments.
struct Part {
  struct Line {
    Setting option;
    std::string remark;
  };

  Part& add(Setting option, std::string remark = {});
  Part& add(std::string key, std::string value, std::string remark = {});
  // Those of the old settings that only tuned the old tool.
  void note_dropped(const std::vector<std::string>& names);
  [[nodiscard]] const Setting& operator[](std::string_view key) const;
  [[nodiscard]] Setting options() const;

  std::string name;
  Setting origin;
  std::vector<std::string> comments;
  std::vector<Line> lines;
};

// The topology that is being made, and what is wrong with the old file.
struct Draft {
  struct Finding {
    Setting origin;
    std::string text;
  };

  // Runs `step`. If that refuses a setting, keeps the error and returns false, so that one run finds them
  // all.
  template <class Step>
  bool attempt(Step&& step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::usage) throw;
      errors.emplace_back(error.what());
      return false;
    }
  }
  void refuse(const Setting& origin, std::string_view why);
  // For what differs from the old tool, or rests on something that the file does not say.
  void check(const Setting& origin, std::string text);
  // `wish`, or that with a number if a spout or a bolt has it.
  [[nodiscard]] std::string free_name(std::string_view wish) const;

  [[nodiscard]] Setting document() const;
  [[nodiscard]] std::string yaml() const;

  Part top;
  std::deque<Part> spouts;
  std::deque<Part> bolts;
  std::vector<Finding> checks;
  std::vector<std::string> errors;
};

}  // namespace outfall::importing
