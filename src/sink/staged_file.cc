#include "sink/staged_file.h"

#include <atomic>

#include "base/checksum.h"
#include "base/fail.h"

namespace outfall {

std::unique_ptr<FileWriter> StagingArea::create(const std::string& staged) {
  Store& store = *destination.root().store;
  if (const std::lock_guard lock(mutex_); !made_) {
    store.make_directories(destination.staging(run.id()));
    made_ = true;
  }
  return store.create(destination.staged_path(run.id(), staged));
}

StagedFile::StagedFile(StagingArea& area, std::string name) : area_(area) {
  // One count for the process, because sinks with the same URL share a staging directory.
  static std::atomic<std::uint64_t> count = 0;
  output_ = {.sink = area.sink, .staged = std::to_string(++count), .name = std::move(name)};
  if (area.codec != nullptr) account(area.codec->header());
}

void StagedFile::account(std::string_view bytes) {
  output_.length += bytes.size();
  output_.crc32c = crc32c(bytes, output_.crc32c);
}

void StagedFile::connect(bool visible) {
  constexpr std::size_t copy_size = 512 << 10;
  if (writer_) return;
  writer_ = area_.create(output_.staged);
  if (visible) {
    area_.destination.reveal(area_.run, output_);
    output_.visible = true;
  }
  Buffer bytes;
  if (area_.codec != nullptr) bytes.append(area_.codec->header());
  for (const auto& [spill, extent] : std::exchange(spilled_, {})) {
    spill->read(extent, bytes);
    if (bytes.size() < copy_size) continue;
    writer_->append(bytes.view());
    bytes.resize(0);
  }
  if (!bytes.empty()) writer_->append(bytes.view());
}

void StagedFile::write(Buffer chunk, const std::shared_ptr<Spill>& spill) {
  if (area_.codec != nullptr) area_.codec->index(chunk.view(), output_.length, index_);
  account(chunk.view());
  if (spill) return void(spilled_.emplace_back(spill, spill->write(chunk.view())));
  connect(false);
  writer_->take(std::move(chunk));
}

// A local file that someone has deleted still takes writes, and would be committed and then be missing.
void StagedFile::confirm_staged() const {
  Store& store = *area_.destination.root().store;
  const std::string path = area_.destination.staged_path(area_.run.id(), output_.staged);
  if (!output_.visible && !store.stat(path))
    fail(Error::Kind::failed, "{} was removed while in use", store.url(path));
}

Output StagedFile::sync(std::uint64_t records) {
  if (std::exchange(synced_length_, output_.length) != output_.length) {
    writer_->sync();
    confirm_staged();
  }
  Output open = output_;
  open.records = records;
  open.open = true;
  return open;
}

std::vector<Output> StagedFile::close(std::uint64_t records) {
  connect(false);
  if (const std::string trailer = area_.codec != nullptr ? area_.codec->trailer() : ""; !trailer.empty()) {
    account(trailer);
    writer_->append(trailer);
  }
  std::exchange(writer_, nullptr)->close();
  confirm_staged();
  output_.records = records;
  std::vector<Output> outputs{output_};
  if (!index_.empty()) {
    const std::string suffix = area_.codec->index_suffix();
    outputs.push_back(
        {area_.sink, output_.staged + suffix, output_.name + suffix, index_.size(), crc32c(index_.view())});
    const std::unique_ptr<FileWriter> index = area_.create(outputs.back().staged);
    index->append(index_.view());
    index->close();
  }
  return outputs;
}

}  // namespace outfall
