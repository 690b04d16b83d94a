#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mysql/url.h"
#include "outfall/error.h"

struct st_mysql;

// A client of MySQL and MariaDB.
namespace outfall::mysql {

// What the server or the client library reported. A deadlock or a lock's time-out is `superseded`; a server
// that is out of reach, full, read-only or restarting is `unavailable`; all else is `failed`.
class ServerError : public Error {
 public:
  ServerError(std::string_view server, unsigned code, std::string_view state, std::string_view reason);

  unsigned code;
  std::string state;   // SQLSTATE.
  std::string reason;  // Without the server's name.
};

using Row = std::vector<std::optional<std::string>>;

[[nodiscard]] std::string quote_name(std::string_view name);

// Speaks utf8mb4, never reconnects by itself, and gives the server no local file. For one thread at a time.
class Connection {
 public:
  // `patience` bounds each wait for the server to take or send more bytes.
  Connection(const Url& url, Duration patience);

  // Runs one statement, and returns its rows, if it has any.
  std::vector<Row> query(std::string_view statement);
  // Runs a LOAD DATA LOCAL. Whatever file it names, `next` gives the data piece by piece, and then nothing.
  void load(std::string_view statement, const std::function<std::string_view()>& next);
  // A string literal, quotes and all.
  [[nodiscard]] std::string quote_text(std::string_view text) const;
  [[nodiscard]] bool is_mariadb() const;
  // As `Url::shown`.
  [[nodiscard]] const std::string& shown() const { return shown_; }

  // For the library's other calls. After one fails, `throw_last_error` says why.
  [[nodiscard]] st_mysql* handle() const { return handle_.get(); }
  [[noreturn]] void throw_last_error() const;

 private:
  std::string shown_;
  std::unique_ptr<st_mysql, void (*)(st_mysql*)> handle_;
};

}  // namespace outfall::mysql
