#pragma once

#include "store/store.h"

namespace outfall {

// An ftp://, ftps://, ftpes:// or sftp:// URL.
[[nodiscard]] Location open_ftp(std::string_view url, const RemoteOptions& options);

}  // namespace outfall
