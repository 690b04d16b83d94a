#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"

namespace outfall::cli {

inline constexpr std::string_view program_summary = "lands streams in HDFS or on disk, exactly once";
inline constexpr std::string_view exit_statuses =
    "0 done; 1 failed; 2 wrong usage or topology; 3 done, but records were rejected";

// The commands that help shows.
[[nodiscard]] std::vector<Command> listed(std::vector<Command> commands);
// "outfall run TOPOLOGY [options]".
[[nodiscard]] std::string usage(const Command& command);
// A command's flags, each once, and its titles, each once.
[[nodiscard]] std::vector<FlagGroup> distinct_flags(const Command& command);
// An option's help, with its default.
[[nodiscard]] std::string flag_help(const Option& option);
// What stands for its value, such as "A,B". Empty if it takes none.
[[nodiscard]] std::string value_name(const Option& option);

// Reads the words after a command's name. Empty if they asked for help, which has then been printed.
[[nodiscard]] std::optional<Arguments> parse_arguments(const Command& command,
                                                       const std::vector<std::string>& words);

}  // namespace outfall::cli
