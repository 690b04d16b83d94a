#include <fmt/core.h>

#include "base/text.h"
#include "cli/command_line.h"
#include "cli/output.h"
#include "config/flags.h"

namespace outfall::cli {
namespace {

// One line of text, which prints as it is and can be pasted into a shell.
std::string roff(std::string_view text) {
  static const std::map<char, std::string_view> escapes{{'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"},
                                                        {'`', "\\(ga"}, {'~', "\\(ti"}, {'^', "\\(ha"}};
  std::string result = text.starts_with('.') ? "\\&" : "";
  for (const char& c : text) result += escapes.contains(c) ? escapes.at(c) : std::string_view(&c, 1);
  return result;
}

std::string man_section(const Command& command) {
  std::string text = fmt::format(".SS {}\n{}.\n.PP\n{}\n", roff(usage(command)), roff(command.summary),
                                 roff(command.details));
  for (const FlagGroup& group : distinct_flags(command)) {
    text += fmt::format(".PP\n{}:\n", roff(group.title));
    for (const Option& option : group.options) {
      text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(flag_name(option.name)),
                          value_name(option), roff(flag_help(option)));
    }
  }
  text += ".PP\nExamples:\n.PP\n.RS\n.EX\n";
  for (const std::string& example : command.examples) text += roff(example) + '\n';
  return text + ".EE\n.RE\n";
}

std::string man_page(const std::vector<Command>& commands) {
  std::string overview;
  std::string sections;
  for (const Command& command : commands) {
    overview += fmt::format(".TP 10\n.B {}\n{}\n", roff(command.name), roff(command.summary));
    sections += man_section(command);
  }
  return fmt::format(R"(.TH OUTFALL 1 "" Outfall "User Commands"
.nh
.ad l
.SH NAME
outfall \- {0}
.SH SYNOPSIS
.B outfall
.I COMMAND
[options]
.SH DESCRIPTION
Outfall {0}.
Data goes to standard output, and logs to standard error.
{1}.SH COMMANDS
{2}.SH EXIT STATUS
{3}.
.SH FILES
.TP
.I /etc/outfall/NAME.yaml
The topology that the service outfall@NAME runs.
.TP
.I /etc/outfall/NAME.env
Its environment, if there is such a file.
.TP
.I /var/lib/outfall/NAME
Its working directory.
.SH SEE ALSO
The manual, in
.I share/doc/outfall
under the prefix where Outfall is installed.
)",
                     program_summary, overview, sections, exit_statuses);
}

}  // namespace

Command man_command(const std::vector<Command>& commands) {
  return {.name = "man",
          .details = "Prints the man page.",
          .examples = {"outfall man | man -l -"},
          .run = [&commands](const Arguments& /*arguments*/, Registry& /*registry*/) {
            print(man_page(listed(commands)));
            return Exit::done;
          }};
}

}  // namespace outfall::cli
