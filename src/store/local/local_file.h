#pragma once

#include <cerrno>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "store/store.h"

// Open files and directories on this machine.
namespace outfall::local {

// Whether an errno value says that a path leads nowhere.
[[nodiscard]] inline bool is_missing(int error) { return error == ENOENT || error == ENOTDIR; }
// Throws "cannot ACTION PATH: cause", of the kind that the errno value calls for.
[[noreturn]] void fail_on(std::string_view action, std::string_view path, int error = errno);

// Empty, with errno set, if it cannot be opened.
[[nodiscard]] Descriptor open_directory(const std::string& path);
// Makes the names in a directory survive a power cut.
void sync_directory(const Descriptor& directory, const std::string& path);

[[nodiscard]] std::unique_ptr<Reader> open_file(const std::string& path, std::uint64_t offset);
[[nodiscard]] std::unique_ptr<FileWriter> create_file(const std::string& path);

}  // namespace outfall::local
