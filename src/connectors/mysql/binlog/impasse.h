#pragma once

#include <fmt/core.h>

#include <utility>

#include "outfall/error.h"

namespace outfall::mysql {

// The binlog cannot be landed from here on, so the way out is `outfall seek`.
class Impasse : public Error {
 public:
  template <class... Args>
  explicit Impasse(fmt::format_string<Args...> format, Args&&... args)
      : Error(Kind::failed, fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace outfall::mysql
