#pragma once

#include "store/webhdfs/client.h"

namespace outfall::webhdfs {

[[nodiscard]] std::unique_ptr<Reader> open_file(std::shared_ptr<Client> client, const std::string& path,
                                                std::uint64_t offset);

}  // namespace outfall::webhdfs
