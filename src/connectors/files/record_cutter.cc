#include "connectors/files/record_cutter.h"

#include <algorithm>

#include "base/times.h"

namespace outfall::files {

RecordCutter::RecordCutter(const Options& options, const ListedFile& file, const Split& split,
                           const FileStart& start, bool may_grow)
    : options_(options),
      style_(start.bytes, options.content.encoding, static_cast<bool>(options.content.rows),
             (may_grow && start.is_all) || options.content.keeps_cr) {
  if (!style_.encoding().empty()) transcoder_.emplace(style_.encoding());
  const auto head = options.content.rows ? head_of(start, may_grow) : nullptr;
  if (head) row_end_ = options.content.rows(head);
  names_ = std::make_shared<Names>(Split(split, file.url + start.suffix, head), file.path + start.suffix);
}

std::shared_ptr<const std::string> RecordCutter::head_of(const FileStart& start, bool may_grow) {
  std::string_view lines = start.bytes;
  lines.remove_prefix(style_.mark_size(lines));
  if (may_grow || !start.is_all) lines = lines.substr(0, style_.whole_lines(lines));
  auto head = std::make_shared<std::string>(transcoder_ ? convert(lines).text.view() : lines);
  if (!head->ends_with(style_.line_break())) head->push_back(style_.line_break());
  return head;
}

RecordCutter::Converted RecordCutter::convert(std::string_view bytes) {
  Converted lines;
  lines.text.reserve(bytes.size() / style_.unit() * 3 / 2);
  for (std::size_t at = 0; at < bytes.size();) {
    const std::size_t end = std::min(style_.find_break(bytes, at), bytes.size());
    lines.starts.push_back(at);
    lines.valid.push_back(transcoder_->append(bytes.substr(at, end - at), lines.text));
    if (end < bytes.size()) lines.text.push_back(style_.line_break());
    at = end + style_.unit();
  }
  lines.starts.push_back(bytes.size());
  return lines;
}

// `admit` gets the first and last line of each record, and says whether to emit it.
template <class Admit>
RecordCutter::Cut RecordCutter::cut(std::string_view text, const std::shared_ptr<const void>& owner,
                                    std::int64_t lines, bool more_to_come, SpoutContext& context,
                                    Admit admit) const {
  const char line_break = style_.line_break();
  const std::size_t longest = options_.max_record;
  const bool drops_cr = !options_.content.keeps_cr;
  const Split* const split = &names_->split;
  const Value path(names_->path);
  const std::int64_t now = now_ms();
  Block* block = nullptr;
  std::size_t at = 0;
  while (at < text.size()) {
    const std::string_view rest(text.data() + at, text.size() - at);
    std::size_t size = std::min(rest.find(line_break), rest.size());
    std::int64_t last_line = lines + 1;
    if (row_end_ && size < rest.size()) {
      const std::size_t row_size = row_end_(rest, size, more_to_come);
      if (row_size == LineStyle::none) break;
      if (row_size > size) last_line += std::count(rest.begin() + size, rest.begin() + row_size, line_break);
      size = row_size;
    }
    const std::string_view record(rest.data(),
                                  size - (size > 0 && rest[size - 1] == '\r' && drops_cr ? 1 : 0));
    if (record.size() > longest) [[unlikely]] {
      return {.end = at, .lines = lines, .too_long = true};
    }
    if (admit(lines + 1, last_line)) {
      if (block == nullptr || block->full()) {
        block = &context.output();
        block->hold(owner);
        block->hold(names_);
      }
      Value* fields = block->add(block->keep(Origin{split, lines + 1, now, record}));
      fields[0] = Value(record);
      fields[1] = path;
    }
    lines = last_line;
    if (size == rest.size()) return {.end = text.size(), .lines = lines, .unended = size};
    at += size + 1;
  }
  return {.end = at, .lines = lines};
}

RecordCutter::Cut RecordCutter::emit(const std::shared_ptr<const Buffer>& bytes, std::size_t from,
                                     std::size_t to, std::int64_t lines, bool more_to_come,
                                     SpoutContext& context) {
  const std::string_view raw = bytes->view().substr(from, to - from);
  if (!transcoder_) {
    Cut done = cut(raw, bytes, lines, more_to_come, context, [](std::int64_t, std::int64_t) { return true; });
    done.end += from;
    return done;
  }

  const auto converted = std::make_shared<const Converted>(convert(raw));
  const std::vector<std::size_t>& starts = converted->starts;
  const std::vector<bool>& valid = converted->valid;
  std::size_t last_start = 0;
  const auto admit = [&](std::int64_t first, std::int64_t last) {
    last_start = starts.at(first - lines - 1);
    const std::size_t end = starts.at(last - lines);
    const auto after = valid.begin() + (last - lines);
    if (std::find(valid.begin() + (first - lines - 1), after, false) == after) return true;
    std::string_view record = raw.substr(last_start, end - last_start);
    if (style_.whole_lines(record) == record.size()) record.remove_suffix(style_.unit());
    const Origin origin{&names_->split, first, now_ms(), record};
    const Value value(record);
    static const Stream stream{.fields = {"value"}, .raw = true};
    context.reject(Tuple(stream, &value, &origin), "it has bytes that are not valid in the 'encoding' given");
    return false;
  };
  Cut done = cut(converted->text.view(), converted, lines, more_to_come, context, admit);
  done.end = from + starts.at(done.lines - lines);
  if (done.unended > 0) done.unended = raw.size() - last_start;
  return done;
}

}  // namespace outfall::files
