#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "store/store.h"

// The lines in which FTP and SFTP servers list a directory. Each parser gives nothing for another kind of
// line.
namespace outfall::ftp {

struct Entry {
  FileInfo info;
  bool link = false;
  std::string target;    // Of a link, if the line tells it.
  bool special = false;  // A device, a pipe, or the directory itself or its parent.
};

// RFC 3659's facts.
[[nodiscard]] std::optional<Entry> parse_mlsd_line(std::string_view line);
// As `ls -l` or DOS's `dir` writes it. A time without a year is taken to be near `now_ms`.
[[nodiscard]] std::optional<Entry> parse_list_line(std::string_view line, std::int64_t now_ms);

}  // namespace outfall::ftp
