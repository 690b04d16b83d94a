#pragma once

#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace outfall {

[[nodiscard]] std::string host_name();
// The cores that this process may use.
[[nodiscard]] int core_count();
[[nodiscard]] std::string random_hex(std::size_t digits);
// Whether it is on a file system that other hosts mount too.
[[nodiscard]] bool is_on_network(const std::string& path);
// The text of an errno value.
[[nodiscard]] std::string system_message(int error);

// Takes a name that stays ours until the descriptor closes or the process dies, however it dies. The
// descriptor is empty if the name is taken. It needs no file, so nothing can clean it away.
[[nodiscard]] Descriptor try_host_lock(std::string_view name);
// Takes the first free lock of a numbered series, and returns a name for it that is unique across hosts. So
// a restart on the same host gets the name that it had, and processes side by side each get their own.
[[nodiscard]] std::string take_seat(std::string_view series, Descriptor& seat);
// Equal for exactly those processes that see each other's host locks.
[[nodiscard]] const std::string& host_lock_scope();

}  // namespace outfall
