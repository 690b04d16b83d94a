#include "connectors/files/file_reading.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "base/times.h"
#include "outfall/log.h"

namespace outfall::files {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
// Up to this offset, comparing all that has landed costs little more than comparing its tail.
constexpr std::uint64_t cheap_to_compare = 1 << 20;

// What the tuples of one piece point into.
struct Piece {
  Buffer text;
  SplitPtr split;
  std::string path;
};

std::string_view without_return(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

std::size_t whole_lines(std::string_view text) { return text.rfind('\n') + 1; }

// Takes the first `size` bytes, in a buffer that is not much larger, since only they count as memory in use.
Buffer take_front(Buffer& text, std::size_t size) {
  Buffer other;
  if (size < text.capacity() / 2) {
    other.append(text.view().substr(0, size));
    std::copy(text.data() + size, text.data() + text.size(), text.data());
    text.resize(text.size() - size);
    return other;
  }
  other.reserve(Content::piece_size);
  other.append(text.view().substr(size));
  text.resize(size);
  return std::exchange(text, std::move(other));
}

}  // namespace

FileReading::FileReading(const Options& options, ListedFile file, SplitPtr split, Stage goal)
    : options_(options),
      file_(std::move(file)),
      split_(std::move(split)),
      goal_(goal),
      mark_(Bookmark::of(split_->position()).value_or(Bookmark{})) {
  const FileInfo& info = file_.info;
  if (mark_.file.id != info.id) {
    if (mark_.stage == Stage::spent) mark_ = {};
    mark_.renamed = false;
  }
  if (is_compressed(options_, file_)) {
    if (!same_version(mark_.file, info)) phase_ = Phase::testing;
  } else {
    // Comparing all of a growing log at each poll would take quadratic time.
    const bool only_grew =
        same_version(mark_.file, info) || (mark_.file.id == info.id && mark_.file.size < info.size);
    tail_suffices_ = only_grew && mark_.offset > cheap_to_compare;
  }
  mark_.file = info;
}

std::uint64_t FileReading::progress() const {
  return content_ && phase_ == Phase::reading ? std::min(content_->stored_offset(), file_.info.size) : 0;
}

std::size_t FileReading::load() {
  if (phase_ == Phase::refused) {
    fail(Error::Kind::failed,
         "line {}, at byte {}, is longer than max_record ({}): raise that, or seek past it",
         mark_.lines + (mark_.unended > 0 ? 0 : 1), mark_.offset - mark_.unended,
         show_size(options_.max_record));
  }
  skipped_.resize(0);
  if (phase_ == Phase::testing) {
    test();
  } else if (phase_ == Phase::resuming) {
    resume();
  } else {
    load_lines();
  }
  return loaded_ ? text_.size() : skipped_.size();
}

void FileReading::test() {
  if (!content_) content_.emplace(options_, file_);
  content_->read(skipped_, Content::piece_size);
  if (!content_->ended()) return;
  content_.reset();
  phase_ = Phase::resuming;
}

void FileReading::resume() {
  if (!content_) {
    const std::uint64_t back = std::max<std::uint64_t>(Fingerprint::tail_size, mark_.unended);
    fingerprint_ = Fingerprint(tail_suffices_ ? mark_.offset - back : 0);
    content_.emplace(options_, file_, fingerprint_.offset());
  }
  const std::uint64_t start = fingerprint_.offset();
  content_->read(skipped_, std::min<std::uint64_t>(Content::piece_size, mark_.offset - start));
  fingerprint_.pass(skipped_.view());
  if (const std::uint64_t line = mark_.offset - mark_.unended; fingerprint_.offset() > line) {
    if (mark_.unended <= options_.max_record + 1)
      text_.append(skipped_.view().substr(std::max(line, start) - start));
  }
  if (fingerprint_.offset() < mark_.offset) {
    if (content_->ended()) start_anew();
    return;
  }
  if (tail_suffices_) fingerprint_.adopt_crc(mark_.crc);
  if (fingerprint_.crc() != mark_.crc || fingerprint_.tail_crc() != mark_.tail_crc) return start_anew();
  phase_ = text_.size() == mark_.unended ? Phase::reading : Phase::refused;
}

void FileReading::start_anew() {
  log::info(fmt::format("{} was replaced: landing it from its start", file_.url));
  mark_ = {.file = file_.info, .renamed = mark_.renamed};
  tail_suffices_ = false;
  content_.reset();
  text_.resize(0);
}

// Stops at a line break, at the end of the file, or once the line is sure to be too long.
void FileReading::load_lines() {
  const std::size_t too_long = byte_order_mark.size() + options_.max_record + 2;
  std::size_t searched = 0;
  do {
    searched = text_.size();
    const std::size_t step =
        searched < Content::piece_size ? Content::piece_size - searched : Content::piece_size;
    if (searched + step > text_.capacity()) {
      text_.reserve(std::max(searched + step, std::min(2 * searched, too_long + step)));
    }
    content_->read(text_, step);
  } while (!content_->ended() && text_.size() < too_long &&
           text_.view().find('\n', searched) == std::string::npos);
  if (mark_.offset == mark_.unended) {
    require_lines(text_.view());
    const bool no_break_to_come = !content_->ended() || goal_ > Stage::waiting;
    if (no_break_to_come && whole_lines(text_.view()) == 0 &&
        without_return(text_.view()).find('\r') != std::string::npos) {
      fail(Error::Kind::failed, "its lines end in CR alone: convert them to LF, for example with mac2unix");
    }
  }
  loaded_ = true;
}

// An unended line that has gained only its line break is not landed again. One that has gained text is.
std::size_t FileReading::skip_line_landed_before(std::string_view text, std::size_t at,
                                                 SpoutContext& context) {
  const std::size_t end = std::min(text.find('\n'), text.size());
  if (without_return(text.substr(0, end)) == without_return(text.substr(0, mark_.unended))) {
    mark_.unended = end == text.size() ? end : 0;
    return std::min(end + 1, text.size());
  }
  if (without_return(text.substr(at, end - at)).size() > options_.max_record) return at;
  log::warn(
      fmt::format("line {} of {} landed before it was complete, and now lands again, whole; "
                  "with 'watch', half a line waits for its end",
                  mark_.lines--, file_.url));
  context.count("lines landed again once complete", 1);
  return at;
}

void FileReading::emit(SpoutContext& context) {
  if (!std::exchange(loaded_, false)) return;
  const bool ended = content_->ended();
  const std::size_t whole = whole_lines(text_.view());
  const bool takes_all = ended ? goal_ > Stage::waiting : whole == 0;
  const auto piece =
      std::make_shared<Piece>(take_front(text_, takes_all ? text_.size() : whole), split_, file_.path);
  const std::string_view text = piece->text.view();
  const Value path(piece->path);
  const std::int64_t now = now_ms();

  const std::size_t passed_before = mark_.unended;
  std::size_t at =
      mark_.offset == passed_before && text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  if (passed_before > 0 && !text.empty()) at = skip_line_landed_before(text, at, context);
  while (at < text.size()) {
    const std::size_t end = std::min(text.find('\n', at), text.size());
    const std::string_view line = without_return({text.data() + at, end - at});
    if (line.size() > options_.max_record) [[unlikely]] {
      phase_ = Phase::refused;
      break;
    }
    Block& block = context.output();
    block.hold(piece);
    Value* fields = block.add(block.keep(Origin{split_.get(), ++mark_.lines, now, line}));
    fields[0] = Value(line);
    fields[1] = path;
    mark_.unended = end == text.size() ? end - at : 0;
    at = std::min(end + 1, text.size());
  }

  if (at > passed_before) fingerprint_.pass(text.substr(passed_before, at - passed_before));
  fingerprint_.store_in(mark_);
  mark_.stage = Stage::reading;
  if (ended && phase_ != Phase::refused) {
    phase_ = Phase::finished;
    mark_.stage = text_.size() > mark_.unended ? Stage::waiting : std::max(goal_, Stage::done);
  }
  context.advance(split_, mark_.position(now));
}

Bookmark bookmark_at(const Options& options, const ListedFile& file, std::optional<std::uint64_t> offset) {
  const std::uint64_t target = offset.value_or(UINT64_MAX);
  Content content(options, file);
  Fingerprint fingerprint;
  Bookmark mark;
  for (Buffer bytes; !content.ended() && fingerprint.offset() < target; bytes.resize(0)) {
    content.read(bytes, std::min<std::uint64_t>(Content::piece_size, target - fingerprint.offset()));
    fingerprint.pass(bytes.view());
    mark.lines += std::ranges::count(bytes.view(), '\n');
    const std::size_t whole = whole_lines(bytes.view());
    mark.unended = (whole > 0 ? 0 : mark.unended) + bytes.size() - whole;
  }
  fingerprint.store_in(mark);
  if (offset && mark.offset < target) fail(Error::Kind::usage, "{} has only {} bytes", file.url, mark.offset);
  if (offset && mark.unended > 0) {
    fail(Error::Kind::usage, "byte {} of {} is inside a line, which starts at byte {}", target, file.url,
         target - mark.unended);
  }
  if (mark.unended > 0) ++mark.lines;
  mark.file = file.info;
  return mark;
}

}  // namespace outfall::files
