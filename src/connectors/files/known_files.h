#pragma once

#include <string_view>
#include <unordered_map>

#include "connectors/files/bookmark.h"

namespace outfall::files {

// The bookmarks of one store's files, since ids mean nothing across stores. Views the positions' names.
class KnownFiles {
 public:
  using BySplit = std::unordered_map<std::string_view, Bookmark>;

  KnownFiles(const Store& store, const Positions& positions) {
    const std::string prefix = store.url("/");
    for (const auto& [split, position] : positions) {
      if (auto mark = split.starts_with(prefix) ? Bookmark::of(position) : std::nullopt) {
        const auto& added = *by_split_.emplace(split, std::move(*mark)).first;
        by_id_.emplace(added.second.file.id, &added);
      }
    }
  }
  KnownFiles(const KnownFiles&) = delete;

  [[nodiscard]] const BySplit& all() const { return by_split_; }
  // Each is null if there is none.
  [[nodiscard]] const Bookmark* at(std::string_view split) const {
    const auto found = by_split_.find(split);
    return found == by_split_.end() ? nullptr : &found->second;
  }
  [[nodiscard]] const BySplit::value_type* with_id(std::string_view id) const {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : found->second;
  }

 private:
  BySplit by_split_;
  std::unordered_map<std::string_view, const BySplit::value_type*> by_id_;
};

}  // namespace outfall::files
