#pragma once

#include "store/webhdfs/client.h"

namespace outfall::webhdfs {

[[nodiscard]] std::unique_ptr<FileWriter> create_file(std::shared_ptr<Client> client,
                                                      const std::string& path);

}  // namespace outfall::webhdfs
