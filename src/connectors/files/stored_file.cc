#include "connectors/files/stored_file.h"

#include "base/fail.h"

namespace outfall::files {

void StoredFile::open(std::uint64_t offset) {
  reader_.reset();  // A store may have few connections.
  // With no id, only its size can tell that a second open gets the file that the first one got.
  if (std::exchange(opened_before_, true) && file_.info.id.empty() &&
      options_.root.store->stat(file_.path).value_or(FileInfo()).size != file_.info.size) {
    fail(Error::Kind::not_found, "{} changed while it was read", file_.url);
  }
  reader_ = open_listed(options_, file_, offset);
}

std::size_t StoredFile::fetch(std::size_t count, std::size_t room) {
  if (!fetching_ || file_.info.size >= room) return 0;
  if (!reader_) {
    open(0);
    kept_.reserve(file_.info.size + 1);
  }
  const std::size_t got = reader_->read(kept_.room(0), std::min(count, kept_.capacity() - kept_.size()));
  kept_.resize(kept_.size() + got);
  in_memory_ = got == 0;
  // One that is larger than it was listed is left to be streamed.
  const bool outgrown = kept_.size() > file_.info.size;
  if (outgrown) kept_ = {};
  if (in_memory_ || outgrown) {
    reader_.reset();
    fetching_ = opened_before_ = false;
  }
  return got;
}

std::size_t StoredFile::read_at(std::uint64_t offset, char* into, std::size_t size) {
  std::size_t got = 0;
  if (in_memory_) {
    got = kept_.view().copy(into, size, std::min<std::uint64_t>(offset, kept_.size()));
  } else {
    if (!reader_ || offset != offset_) open(offset);
    got = reader_->read(into, size);
  }
  offset_ = offset + got;
  return got;
}

}  // namespace outfall::files
