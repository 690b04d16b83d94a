#pragma once

#include <memory>
#include <string>

#include "store/hdfs/client.h"
#include "store/store.h"

namespace outfall::hdfs {

[[nodiscard]] std::unique_ptr<FileWriter> create_file(std::shared_ptr<Client> client,
                                                      const std::string& path);

}  // namespace outfall::hdfs
