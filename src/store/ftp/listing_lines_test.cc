#include "store/ftp/listing_lines.h"

#include <fmt/chrono.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/times.h"

namespace outfall::ftp {
namespace {

const std::int64_t now = *parse_time("2027-01-02T10:00");

std::string described(const std::optional<Entry>& entry) {
  if (!entry) return "none";
  if (entry->special) return "special";
  const FileInfo& info = entry->info;
  return fmt::format("{}|{}|{}|{}", info.name,
                     entry->link      ? "to " + entry->target
                     : info.directory ? "directory"
                                      : std::to_string(info.size),
                     show_time(info.modified_ms), info.rounded_to_ms / 1000);
}

TEST(ListingLines, ListInItsStyles) {
  for (const auto& [line, expected] : std::vector<std::pair<std::string, std::string>>{
           {"-rw-r--r--    1 1000     1000           12 Jan 02 09:15 a b", "a b|12|2027-01-02T09:15:00Z|60"},
           {"-rw-r--r--+ 1 ftp 12 Dec 31 23:59  lead", " lead|12|2026-12-31T23:59:00Z|60"},
           {"-rw-r--r-- 1 may may 3 Jan  1  2020 f", "f|3|2020-01-01T00:00:00Z|86400"},
           {"-rw-r--r-- 1 u domain users 3 2026-03-01 13:05 f", "f|3|2026-03-01T13:05:00Z|60"},
           {"drwxr-xr-x 2 0 0 4096 Jan  3 01:00 ahead", "ahead|directory|2027-01-03T01:00:00Z|60"},
           {"lrwxrwxrwx 1 0 0 1 Jan  1  2020 a -> b -> c", "a -> b|to c|2020-01-01T00:00:00Z|86400"},
           {"lrwxrwxrwx 1 0 0 0 Jan  1  2020 a -> ../c", "a|to ../c|2020-01-01T00:00:00Z|86400"},
           {"03-01-26  12:05AM             1,234 a b", "a b|1234|2026-03-01T00:05:00Z|60"},
           {"03-01-2026  12:05PM       <DIR>          d", "d|directory|2026-03-01T12:05:00Z|60"},
           {"prw-r--r-- 1 0 0 0 Jan  1  2020 pipe", "special"},
           {"drwxr-xr-x 2 0 0 4096 Jan  1  2020 ..", "special"},
           {"-rw-r--r-- 1 0 0 3 Jan  1  2020 ../up", "none"},
           {"-rw-r--r-- 1 0 0 3 Feb 30  2020 f", "none"},
           {"DELE victim", "none"}}) {
    EXPECT_EQ(described(parse_list_line(line, now)), expected) << line;
  }
}

TEST(ListingLines, Mlsd) {
  for (const auto& [line, expected] : std::vector<std::pair<std::string, std::string>>{
           {"Type=File;Size=7;Modify=20260301130509.250;  a; b=c", " a; b=c|7|2026-03-01T13:05:09Z|0"},
           {"type=dir;sizd=4096;modify=20260301130509; d", "d|directory|2026-03-01T13:05:09Z|0"},
           {"type=OS.unix=symlink;size=1;modify=20260301130509; l", "l|to |2026-03-01T13:05:09Z|0"},
           {"type=cdir;modify=20260301130509; /in", "special"},
           {"type=file;modify=20260301130509; no size", "none"}}) {
    EXPECT_EQ(described(parse_mlsd_line(line)), expected) << line;
  }
}

RC_GTEST_PROP(ListingLines, AFileReadsBackInEachSpelling, ()) {
  const auto pieces =
      *rc::gen::nonEmpty(rc::gen::container<std::vector<std::string>>(rc::gen::element<std::string>(
          " ", "a", "话单", "%", "-", " -> ", "Jan", "1", " 2020 ", "12:30", "<DIR>", "*", "; ")));
  std::string name;
  for (const std::string& piece : pieces) name += piece;
  const auto size = *rc::gen::inRange<std::uint64_t>(0, 1ULL << 50);
  const std::int64_t time_ms =
      now - *rc::gen::resize(100, rc::gen::inRange<std::int64_t>(-86'400, 183 * 86'400)) * 1000;
  const std::tm time = fmt::gmtime(static_cast<std::time_t>(time_ms / 1000));
  for (const std::string& line :
       {fmt::format("-rw-r--r--  1 1000 12 {:8} {:%b %e %H:%M} {}", size, time, name),
        fmt::format("-rw-r--r--  1 mar {:8} {:%b %d  %Y} {}", size, time, name),
        fmt::format("{:%m-%d-%y  %I:%M%p} {:20} {}", time, size, name)}) {
    const FileInfo info = parse_list_line(line, now).value().info;
    RC_ASSERT(info.name == name);
    RC_ASSERT(info.size == size);
    RC_ASSERT(info.modified_ms == time_ms - time_ms % info.rounded_to_ms);
  }
}

RC_GTEST_PROP(ListingLines, NoLineLeadsOutOfItsDirectory, (const std::string& rest)) {
  for (const char* start :
       {"-rw-r--r-- 1 0 0 3 Jan  1  2020 ", "lrwxrwxrwx 1 0 0 9 Jan 1 1:1 ", "03-01-26 1:05 7 ", ""}) {
    const auto entry = parse_list_line(start + rest, now);
    RC_ASSERT(!entry || entry->special || entry->info.name.find('/') == std::string::npos);
  }
}

}  // namespace
}  // namespace outfall::ftp
