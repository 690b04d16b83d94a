#pragma once

#include <fmt/core.h>

#include <utility>

#include "outfall/error.h"

namespace outfall {

template <class... Args>
[[noreturn]] void fail(Error::Kind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(kind, fmt::format(format, std::forward<Args>(args)...));
}

// Runs `action`. False if it throws an Error of that kind.
template <class Action>
bool unless(Error::Kind kind, Action&& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (error.kind() != kind) throw;
    return false;
  }
}

}  // namespace outfall
