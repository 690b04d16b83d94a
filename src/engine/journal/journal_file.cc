#include "engine/journal/journal_file.h"

#include <algorithm>
#include <bit>

#include "base/checksum.h"
#include "base/fail.h"
#include "base/varint.h"

namespace outfall {
namespace {

constexpr std::size_t usual_frame_size = 256 << 10;
constexpr std::size_t write_size = 512 << 10;

using FrameSize = std::uint64_t;
static_assert(std::endian::native == std::endian::little);

// Stored as numbers.
enum OriginKind : std::uint8_t { no_origin, same_split, new_split };
// Added to the type of a text that lies within its source record, and is stored as a place in that.
constexpr std::uint8_t within_origin = 8;

void put_text(std::string_view text, Buffer& out) {
  put_varint(text.size(), out);
  out.append(text);
}

void put_origin(const Origin* origin, const Split*& last_split, Buffer& out) {
  if (origin == nullptr) return out.push_back(no_origin);
  const bool same = std::exchange(last_split, origin->split) == origin->split;
  out.push_back(static_cast<char>(same ? same_split : new_split));
  if (!same) put_text(origin->split->source(), out), put_text(origin->split->name(), out);
  put_zigzag(origin->position, out);
  put_zigzag(origin->time_ms, out);
  put_text(origin->bytes, out);
}

void put_value(const Value& value, std::string_view record, Buffer& out) {
  const auto type = static_cast<char>(value.type());
  const std::string_view bytes = value.bytes();
  const std::size_t start =
      reinterpret_cast<std::uintptr_t>(bytes.data()) - reinterpret_cast<std::uintptr_t>(record.data());
  if (value.has_text() && start < record.size() && bytes.size() <= record.size() - start) {
    out.push_back(static_cast<char>(type | within_origin));
    put_varint(start, out);
    return put_varint(bytes.size(), out);
  }
  out.push_back(type);
  if (value.has_text()) return put_text(bytes, out);
  if (value.type() == Value::Type::real) return put_varint(std::bit_cast<std::uint64_t>(value.real()), out);
  if (value.type() == Value::Type::integer) return put_zigzag(value.integer(), out);
  if (value.type() == Value::Type::boolean) out.push_back(static_cast<char>(value.boolean()));
}

std::string_view take_text(ByteCursor& frame) { return frame.bytes(frame.varint()); }

Value take_value(ByteCursor& frame, std::string_view record) {
  const auto tag = static_cast<std::uint8_t>(frame.varint());
  const auto text = [&] {
    if ((tag & within_origin) == 0) return take_text(frame);
    ByteCursor place(record);
    place.bytes(frame.varint());
    return place.bytes(frame.varint());
  };
  switch (static_cast<Value::Type>(tag & ~within_origin)) {
    case Value::Type::null:
      return {};
    case Value::Type::boolean:
      return frame.varint() != 0;
    case Value::Type::integer:
      return frame.zigzag();
    case Value::Type::real:
      return std::bit_cast<double>(frame.varint());
    case Value::Type::text:
      return text();
    case Value::Type::json:
      return Value::json(text());
  }
  throw Failure("unknown type");
}

}  // namespace

void JournalWriter::add(const Block& block) {
  for (std::size_t row = 0; row < block.size();) {
    row = add_frame(block, row);
    if (frames_.size() >= write_size) write_frames();
  }
  output_.records += block.size();
}

std::size_t JournalWriter::add_frame(const Block& block, std::size_t row) {
  frames_.append(std::string(sizeof(FrameSize), 0));
  const std::size_t start = frames_.size();
  put_varint(block.stream().fields.size(), frames_);
  for (const std::string& field : block.stream().fields) put_text(field, frames_);

  const Split* last_split = nullptr;
  for (const std::size_t end = frames_.size() + usual_frame_size; row < block.size() && frames_.size() < end;
       ++row) {
    const Tuple tuple = block[row];
    put_origin(tuple.origin(), last_split, frames_);
    const std::string_view record = tuple.origin() != nullptr ? tuple.origin()->bytes : std::string_view();
    for (const Value& value : tuple.values()) put_value(value, record, frames_);
  }
  const FrameSize size = frames_.size() - start;
  std::memcpy(frames_.data() + start - sizeof size, &size, sizeof size);
  return row;
}

void JournalWriter::write_frames() {
  output_.crc32c = crc32c(frames_.view(), output_.crc32c);
  output_.length += frames_.size();
  const Blocking blocking;
  file_->append(frames_.view());
  frames_.resize(0);
}

Output JournalWriter::close() {
  write_frames();
  file_->close();
  return output_;
}

JournalReader::JournalReader(const Location& file, Output output, std::deque<Stream>& streams)
    : url_(file.url()),
      output_(std::move(output)),
      streams_(streams),
      file_(file.store->open(file.path, 0)) {}

void JournalReader::damaged() const {
  fail(Error::Kind::failed,
       "{} is damaged, and holds a batch that '{}' has not got yet; restore it from a backup", url_,
       output_.sink);
}

void JournalReader::read(char* into, std::size_t size) {
  for (std::size_t filled = 0; filled < size;) {
    const std::size_t count = file_->read(into + filled, size - filled);
    if (count == 0) damaged();
    filled += count;
  }
  crc32c_ = crc32c({into, size}, crc32c_);
  offset_ += size;
}

std::shared_ptr<const Block> JournalReader::next() {
  if (offset_ >= output_.length) {
    if (crc32c_ != output_.crc32c) damaged();
    return nullptr;
  }
  FrameSize size = 0;
  read(reinterpret_cast<char*>(&size), sizeof size);
  if (size > output_.length) damaged();
  const auto frame = std::make_shared<Buffer>();
  read(frame->room(size), size);
  frame->resize(size);
  try {
    return decode(frame);
  } catch (const Failure&) {
    damaged();
  }
}

std::shared_ptr<const Block> JournalReader::decode(const std::shared_ptr<const Buffer>& frame) {
  ByteCursor bytes(frame->view());
  std::vector<std::string> fields;
  for (std::uint64_t count = bytes.varint(); count > 0; --count) fields.emplace_back(take_text(bytes));
  const auto known = std::ranges::find(streams_, fields, &Stream::fields);
  const Stream& stream = known != streams_.end() ? *known : streams_.emplace_back(Stream{.fields = fields});

  auto block = std::make_shared<Block>(stream);
  block->hold(frame);
  SplitPtr split;
  while (!bytes.empty()) {
    const std::uint64_t kind = bytes.varint();
    if (kind == new_split) {
      std::string source(take_text(bytes));
      split = std::make_shared<Split>(std::move(source), std::string(take_text(bytes)), std::nullopt);
      block->hold(split);
    }
    if (kind != no_origin && !split) throw Failure("no split");
    const Origin* origin =
        kind == no_origin
            ? nullptr
            : block->keep(Origin{split.get(), bytes.zigzag(), bytes.zigzag(), take_text(bytes)});
    Value* values = block->add(origin);
    for (std::size_t i = 0; i < fields.size(); ++i)
      values[i] = take_value(bytes, origin != nullptr ? origin->bytes : std::string_view());
  }
  return block;
}

}  // namespace outfall
