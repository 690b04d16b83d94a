#include "connectors/files/line_style.h"

#include <cstdlib>

#include "base/fail.h"
#include "connectors/files/signatures.h"

namespace outfall::files {
namespace {

using namespace std::string_view_literals;

std::string encoding_of_file(std::string_view start, const std::string& given) {
  const std::string_view evident = evident_encoding(start);
  if (given.empty()) {
    if (evident.empty() || evident == "UTF-8") return {};
    fail(Error::Kind::failed, "it is {0} text: set 'encoding' to {0}", evident.substr(0, "UTF-16"sv.size()));
  }
  if (evident.starts_with(given)) return std::string(evident);
  if (!evident.empty())
    fail(Error::Kind::failed, "it is {} text, which is not what 'encoding' says", evident);
  if (given != "UTF-16" && given != "UTF-32") return given;
  if (start.size() < 2) return given + "LE";  // Not one character, in either order.
  fail(Error::Kind::failed, "it has no byte order mark: if it is {0} text, set 'encoding' to {0}LE or {0}BE",
       given);
}

}  // namespace

LineStyle::LineStyle(std::string_view start, const std::string& encoding, bool is_table, bool may_grow)
    : encoding_(encoding_of_file(start, encoding)) {
  unit_ = encoding_.starts_with("UTF-16") ? 2 : encoding_.starts_with("UTF-32") ? 4 : 1;
  if (encoding_.ends_with("BE")) low_byte_ = unit_ - 1;

  // A CR at the very end may be half of a CRLF.
  const std::size_t first_return = find(start, 0, '\r');
  if (first_return == none || first_return + 2 * unit_ > start.size()) return;
  // In a log, CRs before an LF are a progress bar.
  if (is_table ? rows_end_in_return(start) : !may_grow && find(start, 0, '\n') == none) line_break_ = '\r';
}

// A spreadsheet that ends its rows with CR still puts LF inside its cells.
bool LineStyle::rows_end_in_return(std::string_view start) const {
  constexpr int clear_lead = 8;
  int lead = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < start.size() && std::abs(lead) < clear_lead; at += unit_) {
    if (has_at(start, at, '"')) quoted = !quoted;
    if (quoted) continue;
    if (has_at(start, at, '\n')) --lead;
    if (has_at(start, at, '\r') && at + 2 * unit_ <= start.size() && !has_at(start, at + unit_, '\n') &&
        !has_at(start, at + unit_, '\r'))
      ++lead;
  }
  return lead > 0;
}

std::size_t LineStyle::mark_size(std::string_view bytes) const {
  if (encoding_.starts_with("gb18030")) return bytes.starts_with("\x84\x31\x95\x33") ? 4 : 0;
  const std::string_view mark = unit_ == 1       ? "\xef\xbb\xbf"
                                : low_byte_ == 0 ? "\xff\xfe\0\0"sv.substr(0, unit_)
                                                 : "\0\0\xfe\xff"sv.substr(4 - unit_);
  return bytes.starts_with(mark) ? mark.size() : 0;
}

bool LineStyle::has_at(std::string_view bytes, std::size_t at, char ascii) const {
  if (at + unit_ > bytes.size()) return false;
  for (std::size_t place = 0; place < unit_; ++place) {
    if (bytes[at + place] != (place == low_byte_ ? ascii : '\0')) return false;
  }
  return true;
}

std::size_t LineStyle::find(std::string_view bytes, std::size_t from, char ascii) const {
  for (std::size_t at = bytes.find(ascii, from); at != none; at = bytes.find(ascii, at + 1)) {
    if ((at & (unit_ - 1)) == low_byte_ && has_at(bytes, at - low_byte_, ascii)) return at - low_byte_;
  }
  return none;
}

std::size_t LineStyle::whole_lines(std::string_view bytes) const {
  for (std::size_t end = bytes.size() - bytes.size() % unit_; end > 0; end -= unit_) {
    if (bytes[end - unit_ + low_byte_] == line_break_ && has_at(bytes, end - unit_, line_break_)) return end;
  }
  return 0;
}

std::int64_t LineStyle::count_breaks(std::string_view bytes) const {
  std::int64_t count = 0;
  for (std::size_t at = find_break(bytes); at != none; at = find_break(bytes, at + unit_)) ++count;
  return count;
}

}  // namespace outfall::files
