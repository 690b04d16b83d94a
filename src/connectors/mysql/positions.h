#pragma once

#include <map>
#include <string>
#include <string_view>

#include "connectors/mysql/mysql_options.h"
#include "outfall/spout.h"

// What `status` and `seek` ask of the spout's splits.
namespace outfall::mysql {

[[nodiscard]] std::map<std::string, Lag> measure_lag(const MysqlOptions& options, const Positions& positions);
[[nodiscard]] Position locate_position(const MysqlOptions& options, std::string_view split,
                                       const Position& current, std::string_view where);

}  // namespace outfall::mysql
