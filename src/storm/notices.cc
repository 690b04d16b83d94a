#include "storm/notices.h"

#include <algorithm>

#include "base/text.h"

namespace outfall::storm {

std::string cause_in(std::string_view report) {
  constexpr auto none = std::string_view::npos;
  const std::string_view head = report.substr(0, report.find("\n\tat "));
  const auto after = [&](std::string_view marker) {
    std::string line(trim(head.substr(head.find(marker) + marker.size())));
    std::ranges::replace(line, '\n', ' ');
    return line;
  };
  constexpr std::string_view sent = "java.lang.Exception: Shell Process Exception: ";
  if (head.starts_with(sent)) return after(sent);
  if (head.find(" exitCode:") != none) return "the process ended, and Storm restarts it";
  // What follows is the child's standard error.
  constexpr std::string_view no_handshake = "Serializer Exception:\n";
  if (head.find(no_handshake) != none) return "the process could not start: " + after(no_handshake);
  return after("");
}

}  // namespace outfall::storm
