#include "engine/retry/letter_file.h"

#include <cstring>

#include "base/checksum.h"
#include "base/fail.h"
#include "base/text.h"
#include "engine/plan.h"
#include "ledger/entry.h"

namespace outfall {

std::string RetryPass::split(const std::string& file) const {
  std::uint64_t hash = hash64(target, hash64(source));
  for (const auto& [name, texts] : land_flags) hash = hash64(join(texts, "\n"), hash64(name, hash));
  return fmt::format("{}{} {:016x}", retried_prefix, file, hash);
}

bool LetterFile::read_line() {
  constexpr std::size_t piece = 256 << 10;
  std::size_t end = bytes_.view().find('\n', at_);
  if (end == std::string_view::npos && at_ > 0) {
    std::memmove(bytes_.data(), bytes_.data() + at_, bytes_.size() - at_);
    bytes_.resize(bytes_.size() - std::exchange(at_, 0));
  }
  while (end == std::string_view::npos) {
    const std::size_t searched = bytes_.size();
    const std::size_t count = reader_->read(bytes_.room(piece), piece);
    if (count == 0 && bytes_.empty()) return false;
    count == 0 ? bytes_.push_back('\n') : bytes_.resize(searched + count);
    end = bytes_.view().find('\n', searched);
  }
  line_ = bytes_.view().substr(at_, end - at_);
  at_ = end + 1;
  ++lines_;
  return true;
}

std::optional<Letter> LetterFile::next(Block& arena) try {
  if (!read_line()) return {};
  return Letter(line_, arena);
} catch (const Failure& failure) {
  fail(Error::Kind::failed, "line {} of {} is no dead letter ({}); restore the file from a backup", lines_,
       url_, failure.what());
}

LetterCounts count_letters(const Location& directory) {
  LetterCounts counts;
  for (const FileInfo& file : list_if_present(*directory.store, directory.path)) {
    if (is_hidden(file.name) || !file.name.ends_with(".jsonl")) continue;
    std::map<RetryPass, std::int64_t> found;
    // Another retry may finish it meanwhile, and move it away.
    const bool is_there = unless(Error::Kind::not_found, [&] {
      for (LetterFile letters({directory.store, directory / file.name});;) {
        Block arena(rejected_stream());
        const std::optional<Letter> letter = letters.next(arena);
        if (!letter) break;
        ++found[RetryPass::of(*letter)];
      }
    });
    if (!is_there) continue;
    for (const auto& [pass, count] : found) counts[pass][file.name] = count;
  }
  return counts;
}

}  // namespace outfall
