#include "connectors/files/known_files.h"

#include <unordered_set>

#include "base/checksum.h"

namespace outfall::files {

Digest digest_of(const std::optional<Position>& position) {
  if (!position) return 0;
  return hash64(position->detail, hash64(std::to_string(position->offset), position->time_ms));
}

KnownFiles::KnownFiles(const Location& root, PositionWalk committed, const Positions& uncommitted)
    : prefix_(root.store->url("/")), committed_(std::move(committed)) {
  const std::string root_url = root.url();
  for (const auto& [split, position] : uncommitted) add(split, position);
  committed_([&](const std::string& split, const Position& position) {
    if (!split.starts_with(prefix_)) return;
    if (Bookmark::is_spent_in_place(position) && split != root_url) {
      has_left_out_ = true;
    } else {
      add(split, position);
    }
  });
}

void KnownFiles::add_those_of(const ListedFiles& files) {
  if (!has_left_out_) return;
  std::unordered_set<std::string_view> wanted;
  for (const ListedFile& file : files) {
    if (at(file.url) == nullptr) wanted.insert(file.url);
    if (!file.info.id.empty() && with_id(file.info.id) == nullptr) wanted.insert(file.info.id);
  }
  if (wanted.empty()) return;
  committed_([&](const std::string& split, const Position& position) {
    if (split.starts_with(prefix_) && (wanted.contains(split) || wanted.contains(Bookmark::id_in(position))))
      add(split, position);
  });
}

void KnownFiles::add(const std::string& split, const Position& position) {
  if (by_split_.contains(split) || vacant_.contains(split)) return;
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
