// The only file that includes CLI11, which is slow to compile.
#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "cli/output.h"
#include "config/flags.h"

namespace outfall::cli {
namespace {

constexpr std::size_t page_width = 100;
constexpr std::size_t flag_width = 28;

std::string wrap(std::string_view text, std::size_t width) {
  std::string result;
  std::size_t line_start = 0;
  for (const std::string& word : split(text, ' ')) {
    if (!result.empty()) {
      const bool fits = result.size() - line_start + word.size() < width;
      result += fits ? ' ' : '\n';
      if (!fits) line_start = result.size();
    }
    result += word;
  }
  return result;
}

// Operands are taken from what CLI11 leaves over, since it would split a path such as [a,b].
class HelpFormatter : public CLI::Formatter {
 public:
  explicit HelpFormatter(const Command& command) : command_(command) { column_width(flag_width); }

  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return fmt::format("\nUsage: {}\n\n{}\n", usage(command_), wrap(command_.details, page_width));
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_expected_min() == 0 ? "" : " " + option->get_type_name();
  }

 private:
  const Command& command_;
};

CLI::Option* add_flag(CLI::App& app, const Option& option) {
  CLI::Option* flag = option.shape == Option::Shape::flag ? app.add_flag(flag_name(option.name))
                                                          : app.add_option(flag_name(option.name));
  return flag->description(wrap(flag_help(option), page_width - flag_width))
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->type_name(value_name(option));
}

std::vector<std::string> take_operands(const Command& command, const std::vector<std::string>& left_over,
                                       const std::vector<std::string>& flag_names) {
  std::vector<std::string> operands;
  bool flags_ended = false;
  for (const std::string& word : left_over) {
    if (flags_ended || word.size() < 2 || word[0] != '-') {
      operands.push_back(word);
    } else if (word == "--") {
      flags_ended = true;
    } else {
      const std::string name = word.substr(0, word.find('='));
      fail(Error::Kind::usage, "{} has no option {}; {}", command.name, name, suggest(name, flag_names));
    }
  }
  const std::vector<std::string>& names = command.operands;
  if (operands.size() < names.size()) {
    fail(Error::Kind::usage, "{} is missing; usage: {}", names[operands.size()], usage(command));
  }
  if (operands.size() > names.size() && (names.empty() || !names.back().ends_with("..."))) {
    fail(Error::Kind::usage, "too many arguments ({}); usage: {}", operands.size(), usage(command));
  }
  if (std::ranges::any_of(operands, &std::string::empty)) {
    fail(Error::Kind::usage, "an argument is empty; usage: {}", usage(command));
  }
  return operands;
}

}  // namespace

std::vector<Command> listed(std::vector<Command> commands) {
  std::erase_if(commands, [](const Command& command) { return command.summary.empty(); });
  return commands;
}

std::string usage(const Command& command) {
  return fmt::format("outfall {} [options]", trim(command.name + " " + join(command.operands, " ")));
}

std::vector<FlagGroup> distinct_flags(const Command& command) {
  std::vector<FlagGroup> groups;
  std::set<std::string> seen;
  for (const FlagGroup& group : command.flags) {
    for (const Option& option : group.options) {
      if (!seen.insert(option.name).second) continue;
      const auto same = std::ranges::find(groups, group.title, &FlagGroup::title);
      (same != groups.end() ? *same : groups.emplace_back(FlagGroup{group.title})).options.push_back(option);
    }
  }
  return groups;
}

std::string flag_help(const Option& option) {
  if (option.fallback.empty() || option.shape == Option::Shape::flag) return option.help;
  return option.help + "; by default " + option.fallback;
}

std::string value_name(const Option& option) {
  switch (option.shape) {
    case Option::Shape::flag:
      return "";
    case Option::Shape::text:
      return "VALUE";
    case Option::Shape::list:
      return "A,B";
    default:
      return "K=V,...";
  }
}

std::optional<Arguments> parse_arguments(const Command& command, const std::vector<std::string>& words) {
  CLI::App app(command.summary);
  app.allow_extras()->formatter(std::make_shared<HelpFormatter>(command));
  app.set_help_flag("-h,--help", "Show this help")->group("Options");
  std::map<std::string, const CLI::Option*> flags;
  std::vector<std::string> flag_names;
  for (const FlagGroup& group : distinct_flags(command)) {
    for (const Option& option : group.options) {
      flags[option.name] = add_flag(app, option)->group(group.title);
      flag_names.push_back(flag_name(option.name));
    }
  }

  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    print(fmt::format("{}\n\nExamples:\n  {}\n", trim(app.help()), join(command.examples, "\n  ")));
    return {};
  } catch (const CLI::ParseError& error) {
    throw Error(Error::Kind::usage, error.what());
  }

  Arguments arguments;
  for (const auto& [name, flag] : flags) {
    for (const std::string& text : flag->results()) {
      // Or `--user --drain` would land for ever, as a user named --drain.
      if (std::ranges::find(flag_names, text) != flag_names.end()) {
        fail(Error::Kind::usage, "{}: needs a value", flag_name(name));
      }
      arguments.flags[name].push_back(text);
    }
  }
  arguments.operands = take_operands(command, app.remaining(), flag_names);
  return arguments;
}

}  // namespace outfall::cli
