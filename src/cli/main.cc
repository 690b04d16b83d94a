#include <sys/resource.h>

#include <algorithm>
#include <csignal>

#include "base/fail.h"
#include "base/text.h"
#include "cli/command_line.h"
#include "cli/output.h"
#include "config/secrets.h"
#include "library/built_in.h"
#include "outfall/log.h"

namespace outfall::cli {
namespace {

void prepare_process() {
  std::signal(SIGPIPE, SIG_IGN);
  // A sink may hold a file open for each partition.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

void print_overview(const std::vector<Command>& commands) {
  std::string list;
  std::string examples;
  for (const Command& command : listed(commands)) {
    list += fmt::format("  {:<20}{}\n", command.name + " " + join(command.operands, " "), command.summary);
    examples += fmt::format("  {}\n", command.examples.front());
  }
  print(
      fmt::format("Outfall {}.\n\n"
                  "Usage: outfall COMMAND [options]\n\nCommands:\n{}\nExamples:\n{}\n"
                  "'outfall COMMAND --help' shows a command's options, and 'outfall --version' the version.\n"
                  "Exit status: {}.\n",
                  program_summary, list, examples, exit_statuses));
}

Exit dispatch(std::vector<std::string> words) {
  for (const std::string& word : words) hide_secrets({}, word);
  Registry registry = built_in_parts();
  std::vector<Command> commands{land_command(registry),  run_command(),          check_command(),
                                cat_command(),           ddl_command(),          status_command(),
                                verify_command(),        seek_command(),         import_command(),
                                retry_command(registry), submit_command(),       list_command(),
                                kill_command(),          storm_worker_command(), reference_command()};
  commands.insert(commands.end(), {man_command(commands), completion_command(commands)});

  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  const std::string name = words.empty() ? "help" : words[0];
  if (name == "help" || name == "--help" || name == "-h") {
    print_overview(commands);
    return Exit::done;
  }
  if (name == "--version") {
    print("outfall " OUTFALL_VERSION "\n");
    return Exit::done;
  }

  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) {
    std::vector<std::string> names;
    for (const Command& known : listed(commands)) names.push_back(known.name);
    fail(Error::Kind::usage, "unknown command '{}'; {}", name, suggest(name, names));
  }
  const auto arguments = parse_arguments(*command, {words.begin() + 1, words.end()});
  if (!arguments) return Exit::done;
  if (const Setting format = (*arguments)[log_format_flag]; format && format.choice({"text", "json"}) == 1)
    log::use_json();
  return command->run(*arguments, registry);
}

}  // namespace
}  // namespace outfall::cli

int main(int argc, char** argv) {
  using outfall::Error;
  using namespace outfall::cli;
  prepare_process();
  try {
    return static_cast<int>(dispatch({argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    tell_error(error.what());
    const auto* ours = dynamic_cast<const Error*>(&error);
    return static_cast<int>(ours != nullptr && ours->kind() == Error::Kind::usage ? Exit::usage
                                                                                  : Exit::failed);
  }
}
