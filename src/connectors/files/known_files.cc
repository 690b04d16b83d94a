#include "connectors/files/known_files.h"

#include "base/checksum.h"

namespace outfall::files {

Digest digest_of(const std::optional<Position>& position) {
  if (!position) return 0;
  return hash64(position->detail, hash64(std::to_string(position->offset), position->time_ms));
}

KnownFiles::KnownFiles(const Store& store, const Positions& committed, const Positions& uncommitted) {
  const std::string prefix = store.url("/");
  for (const auto& [split, position] : uncommitted) add(split, position);
  for (const auto& [split, position] : committed) {
    if (split.starts_with(prefix) && !uncommitted.contains(split)) add(split, position);
  }
}

void KnownFiles::add(const std::string& split, const Position& position) {
  auto mark = Bookmark::of(position);
  if (!mark) {
    vacant_[split] = digest_of(position);
    return;
  }
  const auto& added =
      *by_split_.emplace(split, KnownFile{std::move(*mark), position.time_ms, digest_of(position)}).first;
  if (!added.second.file.id.empty()) by_id_.emplace(added.second.file.id, &added);
}

const KnownFile* KnownFiles::at(const std::string& split) const {
  const auto found = by_split_.find(split);
  return found == by_split_.end() ? nullptr : &found->second;
}

const KnownFiles::BySplit::value_type* KnownFiles::with_id(std::string_view id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

Digest KnownFiles::digest(const std::string& split) const {
  if (const KnownFile* known = at(split)) return known->digest;
  const auto found = vacant_.find(split);
  return found == vacant_.end() ? digest_of({}) : found->second;
}

}  // namespace outfall::files
