#pragma once

#include <vector>

#include "base/command.h"
#include "outfall/options.h"

namespace outfall::shell {

struct ShellOptions {
  static std::vector<Option> declare();
  explicit ShellOptions(const Setting& options);

  Program program;
  std::vector<Stream> streams;
  Duration timeout;
};

}  // namespace outfall::shell
