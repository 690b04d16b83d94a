#include "sink/container_file.h"

namespace outfall {

void ContainerFile::spill(std::string_view chunk, const std::shared_ptr<Spill>& spill) {
  spilled_.emplace_back(spill, spill->write(chunk));
}

void ContainerFile::begin(const FileStart& start) {
  if (const auto* format = dynamic_cast<const BlockFormat*>(work_.format)) {
    blocks_ = format->begin_file(start);
    return;
  }
  groups_ = dynamic_cast<const GroupFormat&>(*work_.format)
                .begin_file(start, {work_.group_memory, work_.group_threads,
                                    [this](std::string_view bytes) { gather(bytes); }});
}

void ContainerFile::catch_up() {
  if (blocks_) write(blocks_->header(), 0);
  Buffer chunk;
  Buffer encoded;
  for (const auto& [spill, extent] : std::exchange(spilled_, {})) {
    chunk.resize(0);
    encoded.resize(0);
    spill->read(extent, chunk);
    if (blocks_) blocks_->encode(chunk.view(), encoded);
    write((blocks_ ? encoded : chunk).view(), chunk.size());
  }
}

void ContainerFile::write(std::string_view bytes, std::size_t raw_size) {
  given_.raw += raw_size;
  if (blocks_) {
    gather(bytes);
    send();
  }
  if (blocks_ || groups_->add(bytes)) written_ = given_;
}

void ContainerFile::flush() {
  if (groups_) groups_->end_group();
  written_ = given_;
}

void ContainerFile::finish() {
  if (groups_) std::exchange(groups_, nullptr)->finish();
}

// A group encoder writes in small pieces, and each call to the store makes a packet.
void ContainerFile::gather(std::string_view bytes) {
  given_.stored += bytes.size();
  if (gathered_.size() + bytes.size() > write_size) send();
  gathered_.append(bytes);
  if (gathered_.size() >= write_size) send();
}

void ContainerFile::send() {
  if (!gathered_.empty()) file_.write(std::exchange(gathered_, {}), nullptr);
}

}  // namespace outfall
