#include "connectors/mysql/binlog/gtids.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "base/text.h"
#include "connectors/mysql/binlog/values.h"
#include "connectors/mysql/binlog/wire.h"

namespace outfall::mysql {
namespace {

constexpr std::size_t longest_tag = 32;

bool is_tag(std::string_view text) {
  return !text.empty() && text.size() <= longest_tag && text[0] > '9' &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == std::string_view::npos;
}

template <class Number>
bool read_number(std::string_view text, Number& number, int base = 10) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size();
}

// In a tagged event, the ones at the bottom of a number's first byte count the bytes that follow.
std::uint64_t take_prefixed(ByteCursor& in) {
  const auto first = static_cast<std::uint8_t>(take_number(in, 1));
  const int more = std::countr_one(first);
  const std::uint64_t rest = take_number(in, more);
  return more == 8 ? rest : rest << (7 - more) | first >> (more + 1);
}

// After a version, a size and a last field that matters, each field follows its number.
Gtid tagged_gtid(ByteCursor in) {
  const auto expect_field = [&](std::uint64_t field) {
    require(take_prefixed(in) == field, "its GTID is malformed");
  };
  for (int skipped = 0; skipped < 3; ++skipped) take_prefixed(in);
  expect_field(0);
  take_prefixed(in);  // Flags.
  expect_field(1);
  Gtid gtid;
  for (unsigned char& byte : gtid.series.uuid) byte = take_prefixed(in);
  expect_field(2);
  gtid.number = take_prefixed(in) >> 1;  // Its lowest bit is the sign.
  expect_field(3);
  gtid.series.tag = in.bytes(take_prefixed(in));
  require(gtid.series.tag.empty() || is_tag(gtid.series.tag), "its GTID has a malformed tag");
  return gtid;
}

std::string_view bytes_of(const std::array<unsigned char, 16>& uuid) {
  return {reinterpret_cast<const char*>(uuid.data()), uuid.size()};
}

}  // namespace

Gtid Gtid::of(const Event& event) {
  ByteCursor in(event.body);
  Gtid gtid;
  if (event.type == Event::Type::tagged_gtid) {
    gtid = tagged_gtid(in);
  } else if (event.type == Event::Type::mariadb_gtid) {
    gtid.number = take_number(in, 8);
    gtid.series.is_mariadb = true;
    gtid.series.domain = take_number(in, 4);
    gtid.series.server = event.server_id;
  } else {
    in.bytes(1);
    std::ranges::copy(in.bytes(gtid.series.uuid.size()), gtid.series.uuid.begin());
    gtid.number = take_number(in, 8);
  }
  require(gtid.series.is_mariadb || (gtid.number > 0 && gtid.number < INT64_MAX), "its GTID is out of range");
  return gtid;
}

std::string Gtid::text() const {
  GtidSet set;
  set.add(*this);
  return set.text();
}

std::optional<GtidSet> GtidSet::parse(std::string_view text) {
  GtidSet set;
  for (const std::string& piece : split(lower_case(text), ',')) {
    if (!trim(piece).empty() && !set.add_text(std::string(trim(piece)))) return {};
  }
  return set;
}

// DOMAIN-SERVER-NUMBER, or UUID:1-5:7:TAG:1-3.
bool GtidSet::add_text(const std::string& text) {
  const std::vector<std::string> parts = split(text, ':');
  const std::vector<std::string> head = split(parts[0], '-');
  Gtid::Series series{.is_mariadb = parts.size() == 1};
  Range range{};
  if (series.is_mariadb) {
    if (head.size() != 3 || !read_number(head[0], series.domain) || !read_number(head[1], series.server) ||
        !read_number(head[2], range.last)) {
      return false;
    }
    add(series, range);
    return true;
  }
  const std::string digits = join(head, "");
  if (digits.size() != 2 * series.uuid.size()) return false;
  for (std::size_t at = 0; at < series.uuid.size(); ++at) {
    if (!read_number(digits.substr(2 * at, 2), series.uuid[at], 16)) return false;
  }
  for (const std::string& part : std::span(parts).subspan(1)) {
    if (is_tag(part)) {
      series.tag = part;
      continue;
    }
    const std::vector<std::string> ends = split(part, '-');
    if (ends.size() > 2 || !read_number(ends.front(), range.first) || !read_number(ends.back(), range.last) ||
        range.first == 0 || range.first > range.last || range.last >= INT64_MAX) {
      return false;
    }
    add(series, range);
  }
  return true;
}

void GtidSet::add(const Gtid& gtid) {
  if (!gtid.series.is_mariadb) return add(gtid.series, {gtid.number, gtid.number});
  std::erase_if(ranges_, [&](const auto& entry) {
    return entry.first.domain == gtid.series.domain && entry.first.server != gtid.series.server;
  });
  ranges_[gtid.series].assign(1, {0, gtid.number});
}

void GtidSet::add(const Gtid::Series& series, Range range) {
  std::vector<Range>& ranges = ranges_[series];
  const auto first = std::ranges::partition_point(
      ranges, [&](const Range& other) { return other.last < range.first && other.last + 1 < range.first; });
  auto last = first;
  for (; last != ranges.end() && (last->first == 0 || last->first - 1 <= range.last); ++last)
    range = {std::min(range.first, last->first), std::max(range.last, last->last)};
  ranges.insert(ranges.erase(first, last), range);
}

bool GtidSet::contains(const GtidSet& other) const {
  for (const auto& [series, wanted] : other.ranges_) {
    const auto found = ranges_.find(series);
    if (found == ranges_.end()) return false;
    for (const Range& range : wanted) {
      const auto holder = std::ranges::lower_bound(found->second, range.last, {}, &Range::last);
      if (holder == found->second.end() || holder->first > range.first) return false;
    }
  }
  return true;
}

std::string GtidSet::text() const {
  std::vector<std::string> pieces;
  for (const auto& [series, ranges] : ranges_) {
    if (series.is_mariadb) {
      pieces.push_back(fmt::format("{}-{}-{}", series.domain, series.server, ranges.back().last));
      continue;
    }
    std::string& piece = pieces.emplace_back(uuid_text(bytes_of(series.uuid)));
    if (!series.tag.empty()) piece += ':' + series.tag;
    for (const auto [first, last] : ranges)
      piece += first == last ? fmt::format(":{}", first) : fmt::format(":{}-{}", first, last);
  }
  return join(pieces, ",");
}

// Servers before 8.3 know only the form without tags.
std::string GtidSet::encoded() const {
  const bool tagged =
      std::ranges::any_of(ranges_, [](const auto& entry) { return !entry.first.tag.empty(); });
  std::string out;
  put_number(tagged ? std::uint64_t{1} << 56 | ranges_.size() << 8 | 1 : ranges_.size(), 8, out);
  for (const auto& [series, ranges] : ranges_) {
    out += bytes_of(series.uuid);
    if (tagged) out += static_cast<char>(series.tag.size() << 1) + series.tag;
    put_number(ranges.size(), 8, out);
    for (const auto [first, last] : ranges) {
      put_number(first, 8, out);
      put_number(last + 1, 8, out);
    }
  }
  return out;
}

void put_number(std::uint64_t number, std::size_t bytes, std::string& out) {
  for (; bytes > 0; --bytes, number >>= 8) out += static_cast<char>(number);
}

}  // namespace outfall::mysql
