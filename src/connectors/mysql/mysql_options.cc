#include "connectors/mysql/mysql_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/server_url.h"
#include "base/text.h"
#include "outfall/error.h"
#include "outfall/log.h"

namespace outfall::mysql {
namespace {

constexpr std::string_view withheld = "***";

Patterns parse_tables(const Setting& options, const std::string& database) {
  const Setting& setting = options["tables"];
  std::set<std::string> patterns;
  for (const std::string& piece : split(setting ? join(setting.texts(), ",") : "*", ',')) {
    std::string pattern(trim(piece));
    if (pattern.find('.') == std::string::npos) pattern.insert(0, database + '.');
    const auto [database_part, table_part] = parts_of(pattern);
    if (database_part.empty() && !setting) options.refuse("needs `tables`, or a database in its URL");
    if (database_part.empty() || table_part.empty() || pattern.find('\n') != std::string::npos)
      setting.refuse(fmt::format("expected DATABASE.TABLE, such as shop.orders or shop.*, not '{}'", piece));
    patterns.insert(pattern);
  }
  return {patterns.begin(), patterns.end()};
}

std::string without_password(std::string url) {
  const std::string_view password = password_in(std::string_view(url).substr(url.find("://") + 3));
  if (!password.empty()) url.replace(password.data() - url.data(), password.size(), withheld);
  return url;
}

}  // namespace

std::vector<Option> MysqlOptions::declare() {
  using Shape = Option::Shape;
  return {
      {"url", Shape::text, "", "mysql://USER:PASSWORD@HOST:PORT/DATABASE", true},
      {"tables", Shape::list, "",
       "DATABASE.TABLE, with * as a wildcard; by default all of the URL's database"},
      {"snapshot", Shape::text, "initial", "initial lands the rows that a table has already; never does not"},
      {"dates", Shape::text, "text",
       "The type of DATE, DATETIME and TIMESTAMP in Parquet and Avro: text, or typed, which rejects zero "
       "dates"},
      {"columns", Shape::list, "",
       "Columns that your own bolts read, as the fields data.COLUMN and old.COLUMN"},
  };
}

std::optional<Setting> MysqlOptions::from_url(std::string_view url) {
  if (!Url::has_scheme(url)) return {};
  return Setting{.kind = Setting::Kind::map,
                 .where = "SOURCE",
                 .items = {Setting::of_text("url", std::string(url), "SOURCE")}};
}

MysqlOptions::MysqlOptions(const Setting& options)
    : url(Url::parse(options["url"])),
      public_url(without_password(options["url"].text())),
      tables(parse_tables(options, url.database)),
      takes_snapshots(options["snapshot"].choice({"initial", "never"}) == 0),
      typed_dates(options["dates"].choice({"text", "typed"}) == 1),
      columns(options["columns"].texts()) {
  // As MySQL's own programs do. It lets `status` and `seek` work from a ledger, which has no password.
  const char* const password = std::getenv("MYSQL_PWD");
  if ((url.password.empty() || url.password == withheld) && password != nullptr) {
    url.password = password;
    log::hide(url.password);
  }
  // Failed logins may lock the account.
  if (url.password == withheld)
    throw Error(Error::Kind::usage,
                "the ledger has no password for MySQL; set MYSQL_PWD, or name the topology file");
}

Patterns MysqlOptions::tables_on(const Catalog& server) const {
  Patterns patterns = tables;
  if (server.folds_names()) std::ranges::transform(patterns, patterns.begin(), lower_case);
  return patterns;
}

}  // namespace outfall::mysql
