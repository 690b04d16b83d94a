#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/files/encoding.h"
#include "connectors/files/line_style.h"
#include "connectors/files/listing.h"

namespace outfall::files {

// The first bytes of a file, or of an archive's member, from which its style and its header are told.
struct FileStart {
  std::string suffix;  // As `Members::suffix`.
  std::string bytes;
  bool is_all = false;
};

// Cuts the lines of one file into records, as its parser says, and emits them.
class RecordCutter {
 public:
  struct Cut {
    std::size_t end = 0;      // Of the bytes that it has taken.
    std::int64_t lines = 0;   // The number of the last line among them.
    std::size_t unended = 0;  // The size of the last record, if that has no line break.
    bool too_long = false;    // The next record is over the limit.
  };

  // An Error if the file is not in the encoding of the options.
  RecordCutter(const Options& options, const ListedFile& file, const Split& split, const FileStart& start,
               bool may_grow);

  [[nodiscard]] const LineStyle& style() const { return style_; }
  [[nodiscard]] const Split& split() const { return names_->split; }

  // Emits the records in the bytes from `from` to `to`, which follow line number `lines` and are whole lines
  // or end the file. With `more_to_come`, it stops before a row that may go on. The tuples keep the bytes.
  Cut emit(const std::shared_ptr<const Buffer>& bytes, std::size_t from, std::size_t to, std::int64_t lines,
           bool more_to_come, SpoutContext& context);

 private:
  struct Names {
    Split split;
    std::string path;
  };
  // Lines in UTF-8, and for each where it was and whether it was valid.
  struct Converted {
    Buffer text;
    std::vector<std::size_t> starts;  // With one more, for the end.
    std::vector<bool> valid;
  };

  [[nodiscard]] Converted convert(std::string_view bytes);
  [[nodiscard]] std::shared_ptr<const std::string> head_of(const FileStart& start, bool may_grow);
  template <class Admit>
  Cut cut(std::string_view text, const std::shared_ptr<const void>& owner, std::int64_t lines,
          bool more_to_come, SpoutContext& context, Admit admit) const;

  const Options& options_;
  LineStyle style_;
  std::optional<Transcoder> transcoder_;
  std::shared_ptr<const Names> names_;
  RowEnd row_end_;
};

}  // namespace outfall::files
