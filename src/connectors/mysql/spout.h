#pragma once

#include <memory>

#include "connectors/mysql/mysql_options.h"
#include "outfall/spout.h"

namespace outfall::mysql {

// The options outlive it.
[[nodiscard]] std::unique_ptr<Spout> make_spout(const MysqlOptions& options);

}  // namespace outfall::mysql
