#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "outfall/bytes.h"
#include "store/hdfs/client.h"

namespace outfall::hdfs {

// Reads as far as the file reached when it was opened, even if it is renamed meanwhile.
[[nodiscard]] std::unique_ptr<Reader> open_file(std::shared_ptr<Client> client, const std::string& path,
                                                std::uint64_t offset);

}  // namespace outfall::hdfs
