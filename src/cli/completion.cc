#include <fmt/core.h>

#include "base/text.h"
#include "cli/command_line.h"
#include "cli/output.h"
#include "config/flags.h"

namespace outfall::cli {
namespace {

// What can follow a flag, as far as that is known.
std::string values_of(const Option& option, const Registry& registry) {
  std::vector<std::string> names;
  const auto add = [&](const auto& types) {
    for (const auto& type : types) names.push_back(type.name);
  };
  if (option.name == "codec") {
    names.emplace_back("none");
    add(registry.codecs);
  }
  if (option.name == "format") add(registry.formats);
  return join(names, " ");
}

std::vector<Option> completed_flags(const Command& command) {
  std::vector<Option> options{{.name = "help", .shape = Option::Shape::flag, .help = "Show help"}};
  for (const FlagGroup& group : distinct_flags(command))
    options.insert(options.end(), group.options.begin(), group.options.end());
  return options;
}

std::string bash_completion(const std::vector<Command>& commands, const Registry& registry) {
  std::string names;
  std::string values;
  std::string flags;
  for (const Command& command : commands) {
    names += command.name + ' ';
    flags += fmt::format("    {}:*:-*) words='", command.name);
    for (const Option& option : completed_flags(command)) {
      flags += flag_name(option.name) + ' ';
      if (const std::string known = values_of(option, registry); !known.empty())
        values += fmt::format("    {}:{}:*) words='{}' ;;\n", command.name, flag_name(option.name), known);
    }
    flags += "' ;;\n";
  }
  return fmt::format(R"sh(# Completion of outfall for bash. Where it offers no word, bash offers files.
_outfall() {{
  local command=${{COMP_WORDS[1]}} words=
  ((COMP_CWORD > 1)) || command=
  case $command:$3:$2 in
    :*:-*) words='--help --version' ;;
    :* | help:*) words='{}' ;;
{}{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _outfall outfall
)sh",
                     names, values, flags);
}

// For a description between single quotes.
std::string zsh_text(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (std::string_view("\\[]:").find(c) != std::string_view::npos) result += '\\';
    result += c == '\'' ? std::string("'\\''") : std::string(1, c);
  }
  return result;
}

std::string zsh_flag(const Option& option, const Registry& registry) {
  const std::string name = flag_name(option.name);
  const std::string help = zsh_text(flag_help(option));
  if (option.shape == Option::Shape::flag) return fmt::format("'{}[{}]'", name, help);
  const std::string known = values_of(option, registry);
  return fmt::format("'*{}=[{}]:{}:{}'", name, help, value_name(option),
                     known.empty() ? "_files" : "(" + known + ")");
}

std::string zsh_completion(const std::vector<Command>& commands, const Registry& registry) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += fmt::format("  '{}:{}'\n", command.name, zsh_text(command.summary));
    cases += fmt::format("  {})\n    _arguments -S \\\n", command.name);
    for (const Option& option : completed_flags(command))
      cases += fmt::format("      {} \\\n", zsh_flag(option, registry));
    cases += "      '*:file:_files' ;;\n";
  }
  return fmt::format(R"sh(#compdef outfall
local -a outfall_commands=(
{})
if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
  _describe command outfall_commands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)sh",
                     names, cases);
}

}  // namespace

Command completion_command(const std::vector<Command>& commands) {
  return {.name = "completion",
          .operands = {"SHELL"},
          .details = "Prints the completion script for bash or zsh.",
          .examples = {"source <(outfall completion bash)"},
          .run = [&commands](const Arguments& arguments, Registry& registry) {
            const bool is_bash =
                Setting::of_text("", arguments.operands[0], "SHELL").choice({"bash", "zsh"}) == 0;
            print((is_bash ? bash_completion : zsh_completion)(listed(commands), registry));
            return Exit::done;
          }};
}

}  // namespace outfall::cli
