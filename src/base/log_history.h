#pragma once

#include <cstdint>
#include <deque>
#include <string>

namespace outfall::log {

struct Warning {
  std::int64_t time_ms = 0;  // Of its last repeat.
  std::string message;       // Without secrets.
  std::uint64_t repeats = 1;
};

// The last few different warnings and errors of this process, newest first.
[[nodiscard]] std::deque<Warning> recent_warnings();

}  // namespace outfall::log
