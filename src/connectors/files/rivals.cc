#include "connectors/files/rivals.h"

#include <algorithm>

#include "base/fail.h"

namespace outfall::files {
namespace {

// Empty if nothing of it has been read, or nothing tells it from others.
std::string mark_of_identity(const std::optional<Bookmark>& mark) {
  if (!mark || mark->offset == 0) return {};
  if (!mark->file.id.empty()) return mark->file.id;
  return mark->file.modified_ms == 0 ? "" : fmt::format("{} {}", mark->file.size, mark->file.modified_ms);
}

// A false alarm costs only a replay.
template <class Range>
bool has_rival(Range candidates, const std::string& split, const Bookmark& mark, std::uint64_t since) {
  return std::any_of(candidates.first, candidates.second, [&](const auto& candidate) {
    const auto& other = candidate.second;
    return other.split != split && other.survey >= since &&
           (!mark.file.id.empty() || other.offset != mark.offset || other.crc == mark.crc);
  });
}

}  // namespace

bool Rivals::note_own(const std::string& split, const Position& position, std::uint64_t survey) {
  forget_own(split);
  const auto mark = Bookmark::of(position);
  const std::string identity = mark_of_identity(mark);
  if (identity.empty()) return false;
  own_by_split_[split] = own_.emplace(identity, Sighting{split, mark->offset, mark->crc, survey});
  return has_rival(foreign_.equal_range(identity), split, *mark, survey);
}

bool Rivals::note_foreign(const std::string& split, const Position& position, std::uint64_t survey) {
  const auto mark = Bookmark::of(position);
  const std::string identity = mark_of_identity(mark);
  if (identity.empty()) return false;
  foreign_.emplace(identity, Sighting{split, mark->offset, mark->crc, survey});
  return has_rival(own_.equal_range(identity), split, *mark, 0);
}

void Rivals::forget_own(const std::string& split) {
  if (const auto own = own_by_split_.extract(split)) own_.erase(own.mapped());
}

void Rivals::forget_foreign_before(std::uint64_t survey) {
  std::erase_if(foreign_, [&](const auto& each) { return each.second.survey < survey; });
}

}  // namespace outfall::files
