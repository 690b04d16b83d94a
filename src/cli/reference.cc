#include <fmt/core.h>

#include "cli/command.h"
#include "cli/json_schema.h"
#include "cli/output.h"
#include "config/topology_file.h"

namespace outfall::cli {
namespace {

const Option json_schema_flag{.name = "json_schema",
                              .shape = Option::Shape::flag,
                              .help = "Print a JSON Schema of topology files, for editors"};

std::string markdown(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (std::string_view("\\|*<").find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

std::string section(std::string_view title, std::string_view help, const std::vector<Option>& options) {
  std::string text = fmt::format("\n## {}\n\n", title);
  if (!help.empty()) text += markdown(help) + "\n\n";
  if (options.empty()) return text.substr(0, text.size() - 1);
  text += "| Option | Default | Meaning |\n|---|---|---|\n";
  for (const Option& option : options) {
    const std::string fallback = option.fallback.empty() ? "" : fmt::format("`{}`", option.fallback);
    text += fmt::format("| `{}` | {} | {} |\n", option.name, option.required ? "required" : fallback,
                        markdown(option.help));
  }
  return text;
}

template <class Type>
std::string sections(const std::vector<Type>& types, std::string_view kind) {
  std::string text;
  for (const Type& type : types)
    text += section(fmt::format("The `{}` {}", type.name, kind), type.help, type.options);
  return text;
}

Exit reference(const Arguments& arguments, const Registry& registry) {
  if (arguments[json_schema_flag].flag()) {
    print(topology_json_schema(registry));
    return Exit::done;
  }
  std::string page =
      "# Option reference\n\n"
      "<!-- Made from the options' declarations by: build/outfall reference > docs/reference.md -->\n\n"
      "Every key of a [topology file](topology.md). The options of a spout and of the `files` bolt are also\n"
      "the flags of [`outfall land`](commands.md#land), with `-` for `_`.\n";
  page += section("Top level", "", topology_options());
  page += section("Every spout", "", spout_options());
  page += section("Every bolt", "", bolt_options());
  page += section("An input", "", input_options());
  page += sections(registry.spouts, "spout");
  page += sections(registry.bolts, "bolt");
  page += sections(registry.shuffles, "shuffle");
  page += sections(registry.formats, "format");
  page += sections(registry.partitioners, "partitioner");
  page += sections(registry.file_names, "file name format");
  page += sections(registry.rotations, "rotation policy");
  page += sections(registry.syncs, "sync policy");
  page += sections(registry.actions, "action");
  print(page);
  return Exit::done;
}

}  // namespace

Command reference_command() {
  return {.name = "reference",
          .details = "Prints the option reference as Markdown.",
          .flags = {{"Options", {json_schema_flag}}},
          .examples = {"outfall reference > docs/reference.md",
                       "outfall reference --json-schema > topology.schema.json"},
          .run = reference};
}

}  // namespace outfall::cli
