#pragma once

#include <cstdint>
#include <memory>

#include "connectors/files/members.h"

namespace outfall::files {

// The bytes of a listed file, unpacked as its extensions say: those of the file, or of each of its members
// in turn. `not_found` if the path now leads to another file, or to none.
class Content {
 public:
  static constexpr std::size_t piece_size = 256 << 10;

  // Only a plain file can start at an offset. `file` must outlive it.
  Content(const Options& options, const ListedFile& file, std::uint64_t offset = 0);
  Content(const Content&) = delete;
  ~Content();

  // Before all else: one step of a pass over all of it, since damage may show only at its very end. What
  // fits in memory is kept, and then is not fetched or unpacked again. Says how many bytes it went over.
  // With `may_trust`, a large file that is in memory is taken on trust instead: reading it is its test.
  std::size_t test(bool may_trust);
  [[nodiscard]] bool tested() const { return tested_; }
  [[nodiscard]] bool on_trust() const { return on_trust_; }
  // Tests such a file after all, at one go, and leaves the reading where it is.
  void end_trust();
  // Whether nothing that is left to do can wait for the store.
  [[nodiscard]] bool in_memory() const { return stored_.in_memory(); }

  [[nodiscard]] bool is_archive() const { return packing_ == Packing::archive; }
  // An archive starts before its first member. Call it once `ended`; false if none is left.
  bool next_member();
  // As `Members::suffix`; after an Error, that of the member at fault.
  [[nodiscard]] std::string suffix() const { return members_ ? members_->suffix() : ""; }

  // The next `count` bytes, or all that are left, which stay to be read.
  std::string_view peek(std::size_t count);
  // Appends `count` bytes, or all that are left.
  void read(Buffer& into, std::size_t count);
  [[nodiscard]] bool ended() const { return ended_ && ahead_at_ == ahead_.size(); }
  // How far into the stored file it has read.
  [[nodiscard]] std::uint64_t stored_offset() const { return stored_.offset(); }

 private:
  class Replay;

  bool open_next();
  void read_on(Buffer& into, std::size_t count);
  void finish_test();

  const Options& options_;
  const ListedFile& file_;
  const std::uint64_t start_;
  const Packing packing_;
  StoredFile stored_;
  std::unique_ptr<Members> members_;
  bool opened_ = false;
  bool ended_;
  bool tested_ = false;
  bool on_trust_ = false;
  std::uint64_t unpacked_ = 0;
  std::unique_ptr<Replay> replay_;  // Being recorded.
  Buffer ahead_;
  std::size_t ahead_at_ = 0;
};

// Whether it is compressed or an archive.
[[nodiscard]] bool is_compressed(const Options& options, const ListedFile& file);

}  // namespace outfall::files
