#include "connectors/files/file_reading.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "base/times.h"
#include "connectors/files/readiness.h"
#include "connectors/files/signatures.h"
#include "outfall/log.h"

namespace outfall::files {
namespace {

// Up to this offset, comparing all that has landed costs little more than comparing its tail.
constexpr std::uint64_t cheap_to_compare = 1 << 20;

// Enough for a title, a header and some rows.
FileStart peek_start(Content& content) {
  constexpr int enough_lines = 32;
  std::size_t size = 64 << 10;
  std::string_view bytes = content.peek(size);
  std::size_t at = 0;
  for (int line = 0; line < enough_lines && at != std::string::npos; ++line) at = bytes.find('\n', at + 1);
  if (at == std::string::npos) bytes = content.peek(size = 1 << 20);
  return {content.suffix(), std::string(bytes), bytes.size() < size};
}

// Takes all of it, in a buffer that is not much larger, since only the bytes count as memory in use.
std::shared_ptr<const Buffer> take_all(Buffer& text) {
  auto taken = std::make_shared<Buffer>();
  if (text.size() < text.capacity() / 2) {
    taken->append(text.view());
    text.resize(0);
  } else {
    std::swap(*taken, text);
  }
  return taken;
}

// How many lines a record with no line break at its end has.
std::int64_t lines_of_unended(const LineStyle& style, std::string_view record) {
  return style.count_breaks(record) + (style.whole_lines(record) < record.size() ? 1 : 0);
}

}  // namespace

FileReading::FileReading(const Options& options, ListedFile file, SplitPtr split, Stage goal, bool may_trust)
    : options_(options),
      file_(std::move(file)),
      split_(std::move(split)),
      goal_(goal),
      may_trust_(may_trust),
      mark_(Bookmark::of(split_->position()).value_or(Bookmark{})),
      content_(std::in_place, options_, file_) {
  const FileInfo& info = file_.info;
  if (mark_.file.id != info.id) {
    if (mark_.stage == Stage::spent) mark_ = {};
    mark_.renamed = false;
  }
  if (is_compressed(options_, file_)) {
    if (mark_.offset == 0 || !same_version(mark_.file, info)) phase_ = Phase::testing;
  } else {
    // Comparing all of a growing log at each poll would take quadratic time.
    const bool only_grew =
        same_version(mark_.file, info) || (mark_.file.id == info.id && mark_.file.size < info.size);
    tail_suffices_ = only_grew && mark_.offset > cheap_to_compare;
  }
  mark_.file = info;
}

std::uint64_t FileReading::progress() const {
  return phase_ == Phase::reading ? std::min(content_->stored_offset(), file_.info.size) : 0;
}

std::size_t FileReading::load() try { return step(); } catch (const Error& error) {
  const std::string suffix = content_->suffix();
  if (error.kind() != Error::Kind::failed || suffix.empty()) throw;
  fail(Error::Kind::failed, "at its member {}: {}", suffix.substr(suffix.find('/') + 1), error.what());
}

std::size_t FileReading::step() {
  switch (phase_) {
    case Phase::testing: {
      const std::size_t size = content_->test(may_trust_ && mark_.offset == 0);
      if (content_->tested()) phase_ = Phase::opening;
      return size;
    }
    case Phase::opening:
      return open();
    case Phase::resuming:
      return resume();
    case Phase::refused:
      fail(Error::Kind::failed,
           "line {}, at byte {}, is longer than max_record ({}): raise that, or seek past it",
           mark_.lines + (mark_.unended > 0 ? 0 : 1), mark_.offset - mark_.unended,
           show_size(options_.max_record));
    default:
      return load_lines();
  }
}

std::size_t FileReading::open() {
  const bool is_behind = fingerprint_.offset() < mark_.offset;
  cutter_.reset();
  if (content_->is_archive() && !content_->next_member()) {
    is_behind ? start_anew() : void(loaded_ = true);
    return 0;
  }
  start_ = peek_start(*content_);
  start_offset_ = fingerprint_.offset();
  if (!is_behind) {
    mark_.lines = 0;
    mark_.unended = 0;
    phase_ = Phase::reading;
    return load_lines();
  }
  if (tail_suffices_) {
    fingerprint_ = Fingerprint(mark_.offset - std::max<std::uint64_t>(Fingerprint::tail_size, mark_.unended));
    content_.emplace(options_, file_, fingerprint_.offset());
  }
  phase_ = Phase::resuming;
  return start_.bytes.size();
}

std::size_t FileReading::resume() {
  const std::uint64_t start = fingerprint_.offset();
  skipped_.resize(0);
  content_->read(skipped_, std::min<std::uint64_t>(Content::piece_size, mark_.offset - start));
  fingerprint_.pass(skipped_.view());
  if (const std::uint64_t line = mark_.offset - mark_.unended; fingerprint_.offset() > line) {
    if (text_.size() < too_long()) text_.append(skipped_.view().substr(std::max(line, start) - start));
  }
  if (fingerprint_.offset() < mark_.offset) {
    if (content_->ended()) content_->is_archive() ? void(phase_ = Phase::opening) : start_anew();
    return skipped_.size();
  }
  if (tail_suffices_) fingerprint_.adopt_crc(mark_.crc);
  if (fingerprint_.crc() != mark_.crc || fingerprint_.tail_crc() != mark_.tail_crc) {
    start_anew();
  } else {
    phase_ = text_.size() == mark_.unended ? Phase::reading : Phase::refused;
    // A member that was sought past need not be one that can be read.
    if (content_->is_archive() && content_->peek(1).empty()) {
      phase_ = Phase::opening;
      text_.resize(0);
    }
  }
  return skipped_.size();
}

void FileReading::start_anew() {
  // The bookmark may belong to a copy that the listing did not show yet.
  if (!options_.is_remote() && has_shrunk(options_, file_))
    fail(Error::Kind::not_found, "{} was truncated a moment ago", file_.url);
  log::info(fmt::format("{} was replaced: landing it from its start", file_.url));
  mark_ = {.file = file_.info, .renamed = mark_.renamed};
  fingerprint_ = Fingerprint();
  tail_suffices_ = false;
  content_.emplace(options_, file_);
  phase_ = is_compressed(options_, file_) ? Phase::testing : Phase::opening;
  text_.resize(0);
}

// So many bytes with no line break are over the limit, whatever byte order mark and CR are among them.
std::size_t FileReading::too_long() const {
  return (options_.max_record + 5) * (options_.content.encoding.empty() ? 1 : 4);
}

// Stops at a line break, at the end of the file, or once the line is sure to be too long.
std::size_t FileReading::load_lines() {
  if (!cutter_) {
    if (mark_.offset - mark_.unended == start_offset_) require_text(start_.bytes);
    cutter_.emplace(options_, file_, *split_, start_, may_grow());
    if ((mark_.offset - mark_.unended - start_offset_) % cutter_->style().unit() != 0)
      fail(Error::Kind::failed, "its position is inside a character: seek to the start of a line");
  }
  const LineStyle& style = cutter_->style();
  std::size_t searched = 0;
  do {
    searched = text_.size() - text_.size() % style.unit();
    const std::size_t size = text_.size();
    const std::size_t step =
        size < Content::piece_size / 2 ? Content::piece_size - size : Content::piece_size;
    if (!start_.is_all && size + step > text_.capacity())
      text_.reserve(std::max(size + step, std::min(2 * size, too_long() + step)));
    content_->read(text_, step);
  } while (!content_->ended() && text_.size() < too_long() &&
           style.find_break(text_.view(), searched) == LineStyle::none);
  const bool ends_in_mid_line = content_->ended() && style.whole_lines(text_.view()) < text_.size();
  if (ends_in_mid_line && !may_grow() && is_being_written()) goal_ = Stage::waiting;
  loaded_ = true;
  return text_.size();
}

bool FileReading::is_being_written() const {
  if (options_.is_remote() || is_vouched_for(options_) || is_compressed(options_, file_)) return false;
  if (has_writer(options_, file_)) return true;
  // Its writer may have left since the last read.
  const auto now = options_.root.store->stat(file_.path);
  return now && now->id == file_.info.id && now->size > content_->stored_offset();
}

// An unended record that has gained only its line break is not landed again: says where the next one starts.
// Zero if it has gained text.
std::size_t FileReading::skip_line_landed_before(std::string_view text) const {
  const LineStyle& style = cutter_->style();
  const std::size_t unit = style.unit();
  std::size_t at = mark_.unended;
  if (at >= unit && style.has_at(text, at - unit, '\r')) at -= unit;
  if (style.line_break() == '\n' && style.has_at(text, at, '\r')) at += unit;
  if (style.has_at(text, at, style.line_break())) return at + unit;
  return at == text.size() ? at : 0;
}

void FileReading::emit_lines(SpoutContext& context) {
  const LineStyle& style = cutter_->style();
  const auto piece = take_all(text_);
  const std::string_view text = piece->view();
  const bool is_last = content_->ended() && !may_grow();
  const std::size_t whole = style.whole_lines(text);
  const bool endless = text.size() - whole >= too_long();

  const std::size_t passed = mark_.unended;
  const std::size_t skipped = passed > 0 ? skip_line_landed_before(text) : 0;
  const std::size_t from =
      skipped == 0 && mark_.offset - passed == start_offset_ && !options_.content.keeps_bom
          ? style.mark_size(text)
          : skipped;
  const std::int64_t lines =
      mark_.lines - (skipped > 0 ? 0 : lines_of_unended(style, text.substr(0, passed)));
  const std::size_t to = is_last && !endless ? text.size() : std::max(whole, from);
  RecordCutter::Cut cut = cutter_->emit(piece, from, to, lines, !is_last && !endless, context);
  if (cut.too_long || endless) phase_ = Phase::refused;

  if (passed > 0 && skipped == 0 && cut.lines > lines) {
    log::warn(
        fmt::format("line {} of {} landed before it was complete, and now lands again, whole; "
                    "with 'watch', half a line waits for its end",
                    lines + 1, file_.url));
    context.count("lines landed again once complete", 1);
  }
  if (skipped > whole && cut.end == skipped) cut.unended = skipped;
  std::size_t keep_from = cut.end;
  if (cut.end < passed) {
    cut.unended = passed - cut.end;
    cut.lines += lines_of_unended(style, text.substr(cut.end, cut.unended));
  } else {
    fingerprint_.pass(text.substr(passed, cut.end - passed));
    keep_from = cut.end - (content_->ended() ? cut.unended : 0);
  }
  mark_.lines = cut.lines;
  mark_.unended = cut.unended;
  fingerprint_.store_in(mark_);
  if (!content_->ended()) text_.reserve(Content::piece_size);
  text_.append(text.substr(keep_from));
}

void FileReading::emit(SpoutContext& context) {
  if (!std::exchange(loaded_, false)) return;
  if (cutter_) emit_lines(context);
  mark_.stage = Stage::reading;
  if (content_->ended() && phase_ != Phase::refused) {
    if (cutter_ && content_->is_archive()) {
      phase_ = Phase::opening;
      text_.resize(0);
    } else {
      phase_ = Phase::finished;
      mark_.stage = cutter_ && text_.size() > mark_.unended ? Stage::waiting : std::max(goal_, Stage::done);
    }
  }
  context.advance(split_, mark_.position(now_ms()));
}

std::shared_ptr<const std::string> head_of_file(const Options& options, const ListedFile& file) {
  Content content(options, file);
  if (content.is_archive()) return {};
  return RecordCutter(options, file, Split({}, {}, {}), peek_start(content), false).split().head();
}

Bookmark bookmark_at(const Options& options, const ListedFile& file, std::optional<std::uint64_t> offset,
                     bool in_any_place) {
  const std::uint64_t target = offset.value_or(UINT64_MAX);
  Content content(options, file);
  Fingerprint fingerprint;
  Bookmark mark;
  bool at_end_of_member = false;
  for (bool more = !content.is_archive() || content.next_member(); more;
       more = fingerprint.offset() < target && content.next_member()) {
    // A ledger does not hold the spout's `encoding`, but all that is not wide has the same line breaks.
    const FileStart start = peek_start(content);
    const LineStyle style(start.bytes, std::string(evident_encoding(start.bytes)), false, false);
    mark = {};
    for (Buffer bytes; !content.ended() && fingerprint.offset() < target; bytes.resize(0)) {
      content.read(bytes, std::min<std::uint64_t>(Content::piece_size, target - fingerprint.offset()));
      fingerprint.pass(bytes.view());
      mark.lines += style.count_breaks(bytes.view());
      const std::size_t whole = style.whole_lines(bytes.view());
      mark.unended = (whole > 0 ? 0 : mark.unended) + bytes.size() - whole;
    }
    at_end_of_member = content.is_archive() && content.peek(1).empty();
  }
  fingerprint.store_in(mark);
  if (offset && mark.offset < target) fail(Error::Kind::usage, "{} has only {} bytes", file.url, mark.offset);
  if (offset && mark.unended > 0 && !at_end_of_member && !in_any_place) {
    fail(Error::Kind::usage, "byte {} of {} is inside a line, which starts at byte {}", target, file.url,
         target - mark.unended);
  }
  if (mark.unended > 0) ++mark.lines;
  mark.file = file.info;
  return mark;
}

}  // namespace outfall::files
