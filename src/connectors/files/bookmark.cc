#include "connectors/files/bookmark.h"

#include <sstream>

#include "base/checksum.h"
#include "base/fail.h"

namespace outfall::files {

std::optional<Bookmark> Bookmark::of(const std::optional<Position>& position) {
  if (!position || position->detail.empty()) return {};
  Bookmark mark{.offset = static_cast<std::uint64_t>(position->offset)};
  unsigned stage = 0;
  std::istringstream text(position->detail);
  text >> stage >> mark.renamed >> mark.file.size >> mark.file.modified_ms >> mark.lines >> mark.unended >>
      mark.crc >> mark.tail_crc >> std::ws;
  if (!text || stage > static_cast<unsigned>(Stage::spent) || mark.unended > mark.offset) {
    fail(Error::Kind::failed, "'{}' in the ledger is no position in a file: use a state of this spout's own",
         position->detail);
  }
  std::getline(text, mark.file.id);  // Empty in a store that has no ids.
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
