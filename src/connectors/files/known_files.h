#pragma once

#include <string_view>
#include <unordered_map>

#include "connectors/files/bookmark.h"
#include "connectors/files/listing.h"

namespace outfall::files {

// Stands for a position where only its equality to another matters.
using Digest = std::uint64_t;
[[nodiscard]] Digest digest_of(const std::optional<Position>& position);

struct KnownFile : Bookmark {
  std::int64_t read_ms = 0;
  Digest digest = 0;
};

// The bookmarks of one store's files at one moment, since ids mean nothing across stores. Those of files that
// were taken away pile up for ever, so they are left out unless a listing shows their name or their id.
class KnownFiles {
 public:
  using BySplit = std::unordered_map<std::string, KnownFile>;

  // Where both have a split, `uncommitted` counts.
  KnownFiles(const Location& root, PositionWalk committed, const Positions& uncommitted = {});
  KnownFiles(const KnownFiles&) = delete;

  void add_those_of(const ListedFiles& files);

  [[nodiscard]] bool knows_nothing() const { return by_split_.empty() && !has_left_out_; }
  [[nodiscard]] const BySplit& all() const { return by_split_; }
  // Each is null if there is none.
  [[nodiscard]] const KnownFile* at(const std::string& split) const;
  [[nodiscard]] const BySplit::value_type* with_id(std::string_view id) const;
  [[nodiscard]] Digest digest(const std::string& split) const;

 private:
  // Unless that split is here already.
  void add(const std::string& split, const Position& position);

  const std::string prefix_;
  const PositionWalk committed_;
  bool has_left_out_ = false;
  BySplit by_split_;
  std::unordered_map<std::string_view, const BySplit::value_type*> by_id_;
  std::unordered_map<std::string, Digest> vacant_;  // Splits whose position stands for no file.
};

}  // namespace outfall::files
