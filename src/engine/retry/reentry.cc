#include "engine/retry/reentry.h"

#include <algorithm>
#include <cctype>

#include "base/fail.h"

namespace outfall {

void Reentry::emit(const Letter& letter, Block& arena) {
  if (!route_.has_target) throw Failure(fmt::format("the topology has no component '{}'", letter.target));
  RejectedRecord record = letter.record;
  record.head = read_head(letter.head);
  // A letter that does not say is judged by the topology as it is now.
  if (letter.whole.value_or(!letter.tuple && route_.lineage->is_whole(letter.component, letter.source))) {
    try {
      return emit_record(letter, record, arena);
    } catch (const Failure&) {
      if (!letter.tuple) throw;
    }
  }
  if (!letter.tuple) {
    throw Failure(fmt::format(
        "an earlier release kept the record but not the tuple, and '{}' may have taken other tuples of it",
        letter.component));
  }
  emit_tuple(letter, std::move(record));
}

void Reentry::emit_record(const Letter& letter, RejectedRecord record, Block& arena) {
  const auto spout = route_.spouts.find(letter.source);
  if (spout == route_.spouts.end())
    throw Failure(fmt::format("no spout '{}' leads to '{}'", letter.source, letter.target));
  spout->second.source->recall(record, arena);

  const Stream& stream = stream_of(spout->second);
  const bool is_json = !stream.fields.empty() && stream.fields[0] == whole_record_field;
  if (letter.has_bytes && (is_json || stream.raw))
    record.fields.try_emplace(stream.fields[0], is_json ? Value::json(record.bytes) : record.bytes);
  for (const std::string& field : spout->second.needs) {
    if (is_json && letter.has_bytes && !field.starts_with("__") && !record.fields.contains(field))
      record.fields[field] = member_of(record.bytes, field, arena);
  }
  add_row(spout->second, letter.source, record);
}

void Reentry::emit_tuple(const Letter& letter, RejectedRecord record) {
  const RetryRoute::Edge& edge = find_edge(letter);
  if (edge.picks_task) throw Failure(fmt::format("it does not say which task of '{}' it was for", edge.to));
  record.fields = *letter.tuple;
  // With an origin, a new letter would take this part of a record for all of it.
  const bool is_part = !letter.whole.value_or(true);
  const bool looks_whole = route_.lineage->is_whole(letter.target, letter.source);
  add_row(edge, is_part && looks_whole ? "" : letter.source, record);
}

// If the edge that it came by is gone, a bolt may have been put in its place.
const RetryRoute::Edge& Reentry::find_edge(const Letter& letter) const {
  const RetryRoute::Edge* detour = nullptr;
  int detours = 0;
  for (const RetryRoute::Edge& edge : route_.edges) {
    const Stream& stream = stream_of(edge);
    if (!letter.input.empty() && stream.component != letter.input) continue;
    const auto is_kept = [&](const std::string& field) { return letter.tuple->contains(field); };
    const bool same_fields =
        stream.fields.size() == letter.tuple->size() && std::ranges::all_of(stream.fields, is_kept);
    if (letter.stream.empty() ? !same_fields : stream.name != letter.stream) continue;
    // A spout's name stands for its parser's output, except to the parser.
    if (edge.to == stream.component && edge.to != letter.component) continue;
    if (edge.to == letter.component) return edge;
    detour = &edge;
    ++detours;
  }
  if (detours == 1 && !letter.stream.empty()) return *detour;
  throw Failure(fmt::format("'{}' no longer has the input that its tuple came by", letter.component));
}

void Reentry::add_row(const Entrance& entrance, const std::string& source, const RejectedRecord& record) {
  for (const std::string& field : entrance.needs) {
    if (!record.fields.contains(field))
      throw Failure(fmt::format("the topology reads the field '{}', which was not kept", field));
  }
  const Stream& stream = stream_of(entrance);
  std::vector<Value> values;
  values.reserve(stream.fields.size() + 1);
  for (const std::string& field : stream.fields) {
    const auto kept = record.fields.find(field);
    values.push_back(kept == record.fields.end() ? Value() : kept->second);
  }
  if (stream.direct) values.emplace_back(0);

  Block& block = context_.output(entrance.stream);
  const Origin* origin = nullptr;
  if (!source.empty()) {
    if (!split_ || split_->source() != source || split_->name() != record.split ||
        split_->head() != record.head)
      split_ = std::make_shared<Split>(Split(source, {}, {}), record.split, record.head);
    block.hold(split_);
    origin = block.keep(Origin{split_.get(), record.position, record.time_ms, block.keep(record.bytes)});
  }
  block.add_copy(origin, values, true);
}

std::shared_ptr<const std::string> Reentry::read_head(const std::string& name) {
  if (name.empty() || !std::ranges::all_of(name, [](unsigned char c) { return std::isxdigit(c) != 0; }))
    return {};
  if (name == head_name_) return head_;
  std::string head;
  unless(Error::Kind::not_found, [&] { head = read_file(state_.store(), state_.heads() + '/' + name); });
  head_name_ = name;
  return head_ = head.empty() ? nullptr : std::make_shared<const std::string>(std::move(head));
}

}  // namespace outfall
