#include "connectors/files/rivals.h"

#include <algorithm>

#include "base/fail.h"
#include "connectors/files/rotated_copies.h"

namespace outfall::files {

const Rivals::Entry* Rivals::Sightings::add(const std::string& split, const Position& position,
                                            std::uint64_t survey) {
  auto mark = Bookmark::of(position);
  if (!mark || mark->offset == 0 || (mark->file.id.empty() && mark->file.modified_ms == 0)) return nullptr;
  const FileInfo& file = mark->file;
  std::string identity = file.id.empty() ? fmt::format("{} {}", file.size, file.modified_ms) : file.id;
  Entry& entry = *by_split.emplace(split, Sighting{std::move(identity), std::move(*mark), survey});
  entry.second.indexed = by_identity.emplace(entry.second.identity, &entry);
  return &entry;
}

Rivals::BySplit::iterator Rivals::Sightings::erase(BySplit::iterator entry) {
  by_identity.erase(entry->second.indexed);
  return by_split.erase(entry);
}

void Rivals::Sightings::forget(const std::string& split) {
  for (auto [entry, end] = by_split.equal_range(split); entry != end;) entry = erase(entry);
}

bool Rivals::has_other_name(const Sightings& others, const Entry& file, std::uint64_t since) {
  const Bookmark& mark = file.second.mark;
  const auto [first, end] = others.by_identity.equal_range(file.second.identity);
  return std::any_of(first, end, [&](const auto& candidate) {
    const auto& [split, other] = *candidate.second;
    return split != file.first && other.survey >= since &&
           (!mark.file.id.empty() || other.mark.offset != mark.offset || other.mark.crc == mark.crc);
  });
}

bool Rivals::has_log_or_copy(const Sightings& others, const Entry& file, std::uint64_t since) {
  const std::string& name = file.first;
  for (const std::string_view log : {family_of(options_, name), without_codec(options_, name)}) {
    for (auto [other, end] = others.by_split.equal_range(log); other != end; ++other) {
      if (other->second.survey >= since && is_new_copy(*other, file)) return true;
    }
  }
  // A copy's name starts with its log's.
  for (auto other = others.by_split.upper_bound(name);
       other != others.by_split.end() && other->first.starts_with(name); ++other) {
    if (other->second.survey >= since && is_new_copy(file, *other)) return true;
  }
  return false;
}

bool Rivals::is_new_copy(const Entry& log, const Entry& copy) {
  const auto& [name, sighting] = copy;
  const FileInfo& file = sighting.mark.file;
  const bool is_named_so =
      family_of(options_, name) == log.first || without_codec(options_, name) == log.first;
  return is_named_so && name != log.first && !sighting.mark.renamed &&
         log.second.mark.file.modified_ms <= latest_time_of(file) && copies_.insert(name + file.id).second;
}

bool Rivals::note_own(const std::string& split, const Position& position, std::uint64_t survey) {
  own_.forget(split);
  const Entry* file = own_.add(split, position, survey);
  return file != nullptr && !foreign_.by_split.empty() &&
         (has_other_name(foreign_, *file, survey) || has_log_or_copy(foreign_, *file, survey));
}

bool Rivals::note_foreign(const std::string& split, const Position& position, std::uint64_t survey) {
  const Entry* file = foreign_.add(split, position, survey);
  return file != nullptr && (has_other_name(own_, *file, 0) || has_log_or_copy(own_, *file, 0));
}

void Rivals::forget_foreign_before(std::uint64_t survey) {
  for (auto entry = foreign_.by_split.begin(); entry != foreign_.by_split.end();)
    entry = entry->second.survey < survey ? foreign_.erase(entry) : std::next(entry);
}

}  // namespace outfall::files
