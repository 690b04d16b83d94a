#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/dead_letter.h"
#include "store/store.h"

namespace outfall {

// The letters that go through the same part of the same topology, in one run. It follows from a letter alone,
// so that the positions in the ledger hold however the topology is mended.
struct RetryPass {
  std::string target;
  std::map<std::string, std::vector<std::string>> land_flags;
  std::string source;

  [[nodiscard]] static RetryPass of(const Letter& letter) {
    return {letter.target, letter.land_flags, letter.source};
  }
  // The split of the ledger's own source that counts how many of these, in that file, have been retried.
  [[nodiscard]] std::string split(const std::string& file) const;

  auto operator<=>(const RetryPass&) const = default;
};

// Reads a file of dead letters.
class LetterFile {
 public:
  explicit LetterFile(const Location& file) : url_(file.url()), reader_(file.store->open(file.path, 0)) {}

  // Empty at the end. Its text is put in `arena`.
  [[nodiscard]] std::optional<Letter> next(Block& arena);
  // The letter that was read last.
  [[nodiscard]] std::string_view line() const { return line_; }

 private:
  bool read_line();

  const std::string url_;
  std::unique_ptr<Reader> reader_;
  Buffer bytes_;
  std::size_t at_ = 0;
  std::string_view line_;
  std::uint64_t lines_ = 0;
};

// For each pass, by the name of each file that has any: how many letters.
using LetterCounts = std::map<RetryPass, std::map<std::string, std::int64_t>>;

[[nodiscard]] LetterCounts count_letters(const Location& directory);

}  // namespace outfall
