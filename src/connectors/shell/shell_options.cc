#include "connectors/shell/shell_options.h"

#include <fmt/core.h>

#include <filesystem>

namespace outfall::shell {
namespace {

using Kind = Setting::Kind;
using Shape = Option::Shape;

Stream read_stream(const std::string& name, const Setting& setting) {
  Stream stream{.name = name};
  if (setting.kind == Kind::map) {
    const Setting options = apply_options(
        setting,
        {{.name = "fields", .help = "The names of its fields", .required = true}, {.name = "direct"}});
    stream.fields = options["fields"].texts();
    stream.direct = options["direct"].flag();
  } else {
    stream.fields = setting.texts();
  }
  stream.raw = stream.fields == std::vector<std::string>{"value"};
  return stream;
}

std::string read_directory(const Setting& options) {
  std::error_code ignored;
  if (const Setting& given = options["directory"]) {
    if (!std::filesystem::is_directory(given.text(), ignored))
      given.refuse(fmt::format("'{}' is not a directory", given.text()));
    return given.text();
  }
  // An option in a file stands at "FILE:LINE: command". A FILE such as /dev/stdin tells nothing.
  const std::string& where = options["command"].where;
  const std::filesystem::path file = where.substr(0, where.rfind(':', where.rfind(':') - 1));
  return std::filesystem::is_regular_file(file, ignored) && !file.string().starts_with("/dev/")
             ? file.parent_path().string()
             : "";
}

}  // namespace

std::vector<Option> ShellOptions::declare() {
  return {
      {.name = "command",
       .shape = Shape::list,
       .help = "The program and its arguments, run with no shell",
       .required = true},
      {.name = "output",
       .shape = Shape::list,
       .help = "The fields that it emits, or a map from each stream to its fields or to {fields, direct}"},
      {.name = "directory", .help = "Where it runs; by default where the topology file is"},
      {.name = "env", .shape = Shape::map, .help = "Environment variables, over Outfall's own"},
      {.name = "timeout",
       .fallback = "30s",
       .help = "It is restarted if it owes an answer and is silent this long"}};
}

ShellOptions::ShellOptions(const Setting& options)
    : program{options["command"].texts(), read_directory(options)}, timeout(options["timeout"].period()) {
  if (program.argv.empty()) options["command"].refuse("needs a program");
  for (const Setting& variable : options["env"].entries()) {
    if (variable.key.find('=') != std::string::npos) variable.refuse("a variable's name cannot hold '='");
    program.env[variable.key] = variable.text();
  }
  if (const Setting& output = options["output"]; output.kind == Kind::map) {
    for (const Setting& stream : output.entries()) streams.push_back(read_stream(stream.key, stream));
  } else if (output) {
    streams.push_back(read_stream("default", output));
  }
}

}  // namespace outfall::shell
