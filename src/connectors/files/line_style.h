#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace outfall::files {

// How one file's lines stand in its bytes, before any is converted. All the bytes that it is given must start
// at the start of a line.
class LineStyle {
 public:
  static constexpr std::size_t none = std::string_view::npos;

  // An Error if the first bytes contradict `encoding`, which may be empty. In a table, quotes may hide line
  // breaks. If `may_grow`, `start` is all that there is so far.
  LineStyle(std::string_view start, const std::string& encoding, bool is_table, bool may_grow);

  // With its byte order, if it has one. Empty if the bytes stay as they are.
  [[nodiscard]] const std::string& encoding() const { return encoding_; }
  // LF or CR.
  [[nodiscard]] char line_break() const { return line_break_; }
  // The bytes of a line break, or of any other character of ASCII.
  [[nodiscard]] std::size_t unit() const { return unit_; }
  // The size of the byte order mark that they start with, or zero.
  [[nodiscard]] std::size_t mark_size(std::string_view bytes) const;

  [[nodiscard]] bool has_at(std::string_view bytes, std::size_t at, char ascii) const;
  [[nodiscard]] std::size_t find_break(std::string_view bytes, std::size_t from = 0) const {
    return find(bytes, from, line_break_);
  }
  // The size of all up to and with the last line break.
  [[nodiscard]] std::size_t whole_lines(std::string_view bytes) const;
  [[nodiscard]] std::int64_t count_breaks(std::string_view bytes) const;

 private:
  [[nodiscard]] std::size_t find(std::string_view bytes, std::size_t from, char ascii) const;
  [[nodiscard]] bool rows_end_in_return(std::string_view start) const;

  std::string encoding_;
  std::size_t unit_ = 1;
  std::size_t low_byte_ = 0;  // Its place in a unit.
  char line_break_ = '\n';
};

}  // namespace outfall::files
