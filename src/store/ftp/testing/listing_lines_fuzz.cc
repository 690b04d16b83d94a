// The input is one line of a directory listing.
#include "api/testing/fuzzing.h"
#include "store/ftp/listing_lines.h"

namespace outfall::ftp {
namespace {

void parse(std::string_view line) {
  constexpr std::int64_t now_ms = 1'800'000'000'000;
  for (const auto& entry : {parse_mlsd_line(line), parse_list_line(line, now_ms)}) {
    // No server can lead us out of the directory.
    if (entry && !entry->special)
      fuzzing::require(entry->info.name != ".." && entry->info.name.find('/') == std::string::npos);
  }
}

std::vector<std::string> seeds() {
  return {"-rw-r--r--    1 1000     1000           12 Jan 02 09:15 a b",
          "drwxr-xr-x 1 u domain users 3 2026-03-01 13:05 d",
          "lrwxrwxrwx 1 0 0 1 Jan  1  2020 a -> b",
          "03-01-26  12:05AM             1,234 a b",
          "03-01-2026  12:05PM       <DIR>          d",
          "type=file;size=12;modify=20260301130500.123; a b",
          "type=OS.unix=slink:/b;modify=20260301130500; a"};
}

}  // namespace
}  // namespace outfall::ftp

OUTFALL_FUZZ_TARGET(outfall::ftp::seeds, outfall::ftp::parse, outfall::Error)
