#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/mysql/table_filter.h"
#include "mysql/url.h"
#include "outfall/options.h"

namespace outfall::mysql {

struct MysqlOptions {
  [[nodiscard]] static std::vector<Option> declare();
  [[nodiscard]] static std::optional<Setting> from_url(std::string_view url);
  explicit MysqlOptions(const Setting& options);

  // In the letter case in which that server has its names.
  [[nodiscard]] Patterns tables_on(const Catalog& server) const;

  Url url;
  std::string public_url;  // With no password.
  Patterns tables;
  bool takes_snapshots;
  bool typed_dates;
  std::vector<std::string> columns;
};

}  // namespace outfall::mysql
