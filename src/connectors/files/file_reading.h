#pragma once

#include <optional>
#include <string>

#include "connectors/files/bookmark.h"
#include "connectors/files/content.h"
#include "connectors/files/record_cutter.h"

namespace outfall::files {

// One pass over a file, from its bookmark to its end, in steps that are each brief.
class FileReading {
 public:
  // At the end the bookmark reaches `goal`, or `done` if the goal is `waiting` and no half line is left.
  // The goal drops to `waiting` if the file ends in mid-line and has a writer.
  FileReading(const Options& options, ListedFile file, SplitPtr split, Stage goal, bool may_trust);
  FileReading(const FileReading&) = delete;

  // Reads about one piece and says how many bytes. Its Errors are the file's or the store's.
  std::size_t load();
  // Emits the lines that `load` got, if any, and advances the split.
  void emit(SpoutContext& context);

  // What has been emitted may yet turn out to be from a damaged file. See `Content::test`.
  [[nodiscard]] bool on_trust() const { return content_->on_trust() && !finished(); }
  void end_trust() { content_->end_trust(); }
  // Whether `load` may wait for the store.
  [[nodiscard]] bool fetches() const { return !content_->in_memory(); }

  [[nodiscard]] bool finished() const { return phase_ == Phase::finished; }
  [[nodiscard]] const ListedFile& file() const { return file_; }
  [[nodiscard]] Stage goal() const { return goal_; }
  [[nodiscard]] Stage stage() const { return mark_.stage; }
  [[nodiscard]] const SplitPtr& split() const { return split_; }
  // In stored bytes.
  [[nodiscard]] std::uint64_t progress() const;

 private:
  enum class Phase {
    testing,   // Unpacking all of it, since damage may show only in the checksum at its end.
    opening,   // The file, or its next member.
    resuming,  // Going to the bookmark, and seeing whether the bytes before it are still the same.
    reading,
    refused,  // The next line is too long.
    finished,
  };

  std::size_t step();
  std::size_t open();
  std::size_t resume();
  void start_anew();
  std::size_t load_lines();
  [[nodiscard]] bool is_being_written() const;
  [[nodiscard]] bool may_grow() const { return goal_ == Stage::waiting && !content_->is_archive(); }
  [[nodiscard]] std::size_t too_long() const;
  [[nodiscard]] std::size_t skip_line_landed_before(std::string_view text) const;
  void emit_lines(SpoutContext& context);

  const Options& options_;
  ListedFile file_;
  SplitPtr split_;
  Stage goal_;
  bool may_trust_;
  Bookmark mark_;
  Phase phase_ = Phase::opening;
  bool tail_suffices_ = false;
  std::optional<Content> content_;
  Fingerprint fingerprint_;
  // Of the file or the member in hand.
  FileStart start_;
  std::uint64_t start_offset_ = 0;
  std::optional<RecordCutter> cutter_;
  Buffer skipped_;
  // The bytes from the start of a line on. At first, the bookmark's unended line.
  Buffer text_;
  bool loaded_ = false;
};

// The bookmark of a file that has been read up to `offset`, or to its end. A usage Error in mid-line,
// unless `in_any_place`.
[[nodiscard]] Bookmark bookmark_at(const Options& options, const ListedFile& file,
                                   std::optional<std::uint64_t> offset, bool in_any_place = false);

// As `Split::head`; null for an archive.
[[nodiscard]] std::shared_ptr<const std::string> head_of_file(const Options& options, const ListedFile& file);

}  // namespace outfall::files
