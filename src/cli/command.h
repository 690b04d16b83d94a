#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "outfall/registry.h"
#include "store/url_option.h"

namespace outfall::cli {

enum class Exit : std::uint8_t { done = 0, failed = 1, usage = 2, rejected = 3 };

// What the user typed after a command's name.
struct Arguments {
  std::vector<std::string> operands;
  // By option name: the text of each use of its flag. A flag that was not given is not here.
  std::map<std::string, std::vector<std::string>> flags;

  [[nodiscard]] std::vector<std::string> texts(const Option& option) const;
  // Absent if the flag was not given.
  [[nodiscard]] Setting operator[](const Option& option) const;
  // From --user, --kerberos and --tls.
  [[nodiscard]] StoreOptions login() const;
};

// Flags that help shows under one title.
struct FlagGroup {
  std::string title;
  std::vector<Option> options;
};

struct Command {
  std::string name;
  std::string summary;  // Empty to leave the command out of help.
  // Their names. The last may end in "...", for one or more.
  std::vector<std::string> operands;
  std::string details;
  std::vector<FlagGroup> flags;  // An option in several groups is one flag, shown in the first.
  std::vector<std::string> examples;
  std::function<Exit(const Arguments& arguments, Registry& registry)> run;  // It may load plug-ins.
};

Command land_command(const Registry& registry);
Command run_command();
Command check_command();
Command cat_command();
Command ddl_command();
Command status_command();
Command verify_command();
Command seek_command();
Command retry_command(const Registry& registry);
Command import_command();
Command submit_command();
Command list_command();
Command kill_command();
Command storm_worker_command();
Command reference_command();
// These describe the commands, and keep the reference.
Command man_command(const std::vector<Command>& commands);
Command completion_command(const std::vector<Command>& commands);

// Flags that several commands take.
inline const Option set_flag{.name = "set",
                             .help = "NAME=VALUE, for ${NAME} in the topology file; may be repeated"};
inline const Option log_format_flag{.name = "log_format",
                                    .fallback = "text",
                                    .help = "text, or json for one object a line on standard error"};
inline const Option user_flag{.name = "user",
                              .help = "Who to be in HDFS; by default HADOOP_USER_NAME, else the login"};

}  // namespace outfall::cli
