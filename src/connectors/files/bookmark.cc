#include "connectors/files/bookmark.h"

#include <charconv>

#include "base/checksum.h"
#include "base/fail.h"

namespace outfall::files {

namespace {

constexpr int numbers_in_bookmark = 8;

// Takes it off the front, with the space after it.
template <class Number>
bool take_number(std::string_view& text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  text.remove_prefix(std::min<std::size_t>(end - text.begin() + 1, text.size()));
  return error == std::errc();
}

}  // namespace

bool Bookmark::is_spent_in_place(const Position& position) {
  static const std::string start = fmt::format("{} 0 ", static_cast<unsigned>(Stage::spent));
  return position.detail.empty() || position.detail.starts_with(start);
}

std::string_view Bookmark::id_in(const Position& position) {
  const std::string_view text = position.detail;
  std::size_t at = 0;
  for (int spaces = 0; at < text.size() && spaces < numbers_in_bookmark; ++at)
    spaces += text[at] == ' ' ? 1 : 0;
  return text.substr(at);
}

std::optional<Bookmark> Bookmark::of(const std::optional<Position>& position) {
  if (!position || position->detail.empty()) return {};
  Bookmark mark{.offset = static_cast<std::uint64_t>(position->offset)};
  unsigned stage = 0;
  unsigned renamed = 0;
  std::string_view text = position->detail;
  const auto take = [&](auto&... numbers) { return (take_number(text, numbers) && ...); };
  if (!take(stage, renamed, mark.file.size, mark.file.modified_ms, mark.lines, mark.unended, mark.crc,
            mark.tail_crc) ||
      stage > static_cast<unsigned>(Stage::spent) || mark.unended > mark.offset) {
    fail(Error::Kind::failed, "'{}' in the ledger is no position in a file: use a state of this spout's own",
         position->detail);
  }
  mark.renamed = renamed != 0;
  mark.file.id = text;  // Empty in a store that has no ids.
  mark.stage = static_cast<Stage>(stage);
  return mark;
}

Position Bookmark::position(std::int64_t time_ms) const {
  return {static_cast<std::int64_t>(offset),
          fmt::format("{} {:d} {} {} {} {} {} {} {}", static_cast<unsigned>(stage), renamed, file.size,
                      file.modified_ms, lines, unended, crc, tail_crc, file.id),
          time_ms};
}

void Fingerprint::pass(std::string_view bytes) {
  offset_ += bytes.size();
  crc_ = crc32c(bytes, crc_);
  tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), tail_size));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), tail_size));
}

std::uint32_t Fingerprint::tail_crc() const { return crc32c(tail_); }

void Fingerprint::store_in(Bookmark& bookmark) const {
  bookmark.offset = offset_;
  bookmark.crc = crc_;
  bookmark.tail_crc = tail_crc();
}

}  // namespace outfall::files
