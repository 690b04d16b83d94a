#include "engine/journal/journal_file.h"

#include <algorithm>
#include <bit>

#include "base/checksum.h"
#include "base/fail.h"
#include "engine/rows.h"

namespace outfall {
namespace {

constexpr std::size_t usual_frame_size = 256 << 10;
constexpr std::size_t write_size = 512 << 10;

using FrameSize = std::uint64_t;
static_assert(std::endian::native == std::endian::little);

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

  RowPacker rows(false);
  for (const std::size_t end = frames_.size() + usual_frame_size; row < block.size() && frames_.size() < end;
       ++row) {
    rows.put(block[row], frames_);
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
  take_rows(bytes, *block);
  return block;
}

}  // namespace outfall
