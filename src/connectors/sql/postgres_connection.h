#pragma once

#include <libpq-fe.h>

#include "connectors/sql/database.h"
#include "outfall/error.h"

namespace outfall::sql {

struct PostgresUrl {
  // Refuses a wrong one without showing it, and hides its passwords from the log.
  explicit PostgresUrl(const Setting& option);

  std::string text;
  std::string shown;
};

class PostgresError : public Error {
 public:
  PostgresError(std::string_view server, std::string_view state, std::string_view reason);

  std::string state;   // SQLSTATE; empty if the connection broke.
  std::string reason;  // Without the server's name.
};

// libpq, with every wait bounded. Its errors are PostgresErrors.
class PostgresConnection {
 public:
  explicit PostgresConnection(const PostgresUrl& url);

  // Returns the rows of the last statement that has any.
  std::vector<Row> query(const std::string& statements);
  // One statement, with parameters in their binary form.
  void execute(const std::string& statement, std::span<const Buffer> parameters);
  // The last statement is a COPY FROM STDIN. `next` gives its data piece by piece, and then nothing.
  void copy(const std::string& statements, const std::function<std::string_view()>& next);
  [[nodiscard]] std::string quote_text(std::string_view text) const;

 private:
  void expect_sent(int result);
  void await(short events);
  // Reads up to the last result, or the start of a COPY.
  std::vector<Row> read_results();
  [[noreturn]] void throw_broken() const;

  const std::string shown_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> handle_{nullptr, PQfinish};
};

}  // namespace outfall::sql
