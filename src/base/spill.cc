#include "base/spill.h"

#include <fcntl.h>

#include <cerrno>
#include <cstdlib>

#include "base/fail.h"
#include "base/host.h"

namespace outfall {

Spill::Spill() {
  // Not /tmp, which is often kept in memory.
  const char* chosen = std::getenv("TMPDIR");
  directory_ = chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
  std::string path = directory_ + "/outfall-spill-XXXXXX";
  file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!file_) fail_with(errno);
  unlink(path.c_str());
}

void Spill::fail_with(int error) const {
  fail(Error::Kind::failed, "cannot spill to {}: {}; set TMPDIR to a place with room", directory_,
       system_message(error));
}

Spill::Extent Spill::write(std::string_view bytes) {
  const Extent extent{size_.fetch_add(bytes.size()), bytes.size()};
  const ssize_t written = pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(extent.offset));
  if (written != static_cast<ssize_t>(bytes.size())) fail_with(written < 0 ? errno : ENOSPC);
  return extent;
}

void Spill::read(Extent extent, Buffer& out) const {
  const ssize_t got =
      pread(file_.get(), out.room(extent.size), extent.size, static_cast<off_t>(extent.offset));
  if (got != static_cast<ssize_t>(extent.size)) fail_with(got < 0 ? errno : EIO);
  out.resize(out.size() + extent.size);
}

}  // namespace outfall
