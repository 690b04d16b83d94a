#include "library/temporary_state.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/fail.h"
#include "base/host.h"

namespace outfall {

TemporaryState::TemporaryState() : path_(std::filesystem::temp_directory_path() / "outfall-state-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr)
    fail(Error::Kind::failed, "cannot make {}: {}", path_, system_message(errno));
}

TemporaryState::~TemporaryState() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace outfall
