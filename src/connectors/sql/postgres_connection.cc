#include "connectors/sql/postgres_connection.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/fail.h"
#include "base/server_url.h"
#include "base/text.h"
#include "outfall/log.h"

namespace outfall::sql {
namespace {

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

Error::Kind kind_of(std::string_view state) {
  const auto is_any = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return state.starts_with(start); });
  };
  // A deadlock, a lock's time-out, and three ways to lose the race to create a table.
  if (is_any({"40", "55P03", "23505", "42P07", "42710"})) return Error::Kind::superseded;
  // The connection, resources, a shutdown, a read-only server, a transaction that stalled.
  if (state.empty() || is_any({"08", "53", "57", "25006", "25P03", "25P04"})) return Error::Kind::unavailable;
  return Error::Kind::failed;
}

std::string on_one_line(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string& line : split(trim(text), '\n')) lines.emplace_back(trim(line));
  return join(lines, " ");
}

// libpq gives no SQLSTATE for a connection that fails.
bool is_set_up_wrong(std::string_view message) {
  return std::ranges::any_of(
      std::array{"password", "does not exist", "pg_hba.conf", "permission denied", "not permitted",
                 "certificate", "does not support SSL", "invalid "},
      [&](const char* words) { return message.find(words) != std::string_view::npos; });
}

PostgresError error_of(std::string_view server, const PGresult* result) {
  const auto field = [&](int code) -> std::string {
    const char* text = PQresultErrorField(result, code);
    return text == nullptr ? "" : text;
  };
  const std::string primary = field(PG_DIAG_MESSAGE_PRIMARY);
  const std::string detail = field(PG_DIAG_MESSAGE_DETAIL);
  return {server, field(PG_DIAG_SQLSTATE),
          primary.empty()  ? PQresultErrorMessage(result)
          : detail.empty() ? primary
                           : primary + ": " + detail};
}

std::vector<Row> rows_of(const PGresult* result) {
  std::vector<Row> rows(PQntuples(result), Row(PQnfields(result)));
  for (int row = 0; row < std::ssize(rows); ++row) {
    for (int i = 0; i < PQnfields(result); ++i) {
      if (PQgetisnull(result, row, i) == 0) rows[row][i] = PQgetvalue(result, row, i);
    }
  }
  return rows;
}

}  // namespace

PostgresUrl::PostgresUrl(const Setting& option) : text(option.text()) {
  // libpq would end the password at an @ or a / in it, and show the rest as a host.
  const std::string_view password = password_in(std::string_view(text).substr(text.find("://") + 3));
  if (!password.empty())
    text.replace(password.data() - text.data(), password.size(), percent_encoded(percent_decoded(password)));
  const std::string_view path = std::string_view(text).substr(0, text.find('?'));
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parts(
      PQconninfoParse(text.c_str(), nullptr), PQconninfoFree);
  if (!parts || path.find('@', path.find('/', path.find("://") + 3)) != std::string_view::npos) {
    option.refuse(
        "expected postgresql://USER:PASSWORD@HOST:PORT/DATABASE?PARAMETER=VALUE, with libpq's "
        "parameters, and any @ or / within a part percent-encoded");
  }
  std::map<std::string, std::string> given;
  for (const PQconninfoOption* part = parts.get(); part->keyword != nullptr; ++part) {
    if (part->val == nullptr) continue;
    given[part->keyword] = part->val;
    if (part->dispchar[0] == '*') log::hide(part->val);
  }
  shown = fmt::format("postgresql://{}{}{}{}{}/{}", given["user"], given["user"].empty() ? "" : "@",
                      given["host"], given["port"].empty() ? "" : ":", given["port"], given["dbname"]);
}

PostgresError::PostgresError(std::string_view server, std::string_view state, std::string_view reason)
    : Error(kind_of(state), fmt::format("{}: {}", server, on_one_line(reason))),
      state(state),
      reason(on_one_line(reason)) {}

PostgresConnection::PostgresConnection(const PostgresUrl& url) : shown_(url.shown) {
  // The URL overrides those before it.
  const std::array<const char*, 8> names{
      "connect_timeout",           "keepalives_idle", "keepalives_interval", "keepalives_count",
      "fallback_application_name", "dbname",          "client_encoding",     nullptr};
  const std::array<const char*, 8> values{"10", "10", "5", "4", "outfall", url.text.c_str(), "UTF8", nullptr};
  handle_.reset(PQconnectdbParams(names.data(), values.data(), 1));
  if (PQstatus(handle_.get()) != CONNECTION_OK) {
    const std::string message = on_one_line(PQerrorMessage(handle_.get()));
    fail(is_set_up_wrong(message) ? Error::Kind::failed : Error::Kind::unavailable, "{}: {}", shown_,
         message);
  }
  PQsetNoticeProcessor(
      handle_.get(), [](void*, const char*) {}, nullptr);
  if (PQsetnonblocking(handle_.get(), 1) != 0) throw_broken();
}

std::vector<Row> PostgresConnection::query(const std::string& statements) {
  expect_sent(PQsendQuery(handle_.get(), statements.c_str()));
  return read_results();
}

void PostgresConnection::execute(const std::string& statement, std::span<const Buffer> parameters) {
  std::vector<const char*> bytes;
  std::vector<int> sizes;
  for (const Buffer& parameter : parameters) {
    bytes.push_back(parameter.view().data());
    sizes.push_back(static_cast<int>(parameter.size()));
  }
  const std::vector<int> binary(parameters.size(), 1);
  expect_sent(PQsendQueryParams(handle_.get(), statement.c_str(), static_cast<int>(parameters.size()),
                                nullptr, bytes.data(), sizes.data(), binary.data(), 0));
  read_results();
}

void PostgresConnection::copy(const std::string& statements, const std::function<std::string_view()>& next) {
  query(statements);
  for (std::string_view data = next(); !data.empty(); data = next())
    expect_sent(PQputCopyData(handle_.get(), data.data(), static_cast<int>(data.size())));
  expect_sent(PQputCopyEnd(handle_.get(), nullptr));
  read_results();
}

std::string PostgresConnection::quote_text(std::string_view text) const {
  const std::unique_ptr<char, decltype(&PQfreemem)> quoted(
      PQescapeLiteral(handle_.get(), text.data(), text.size()), PQfreemem);
  if (!quoted) fail(Error::Kind::usage, "'{}' is not UTF-8 text", text);
  return quoted.get();
}

void PostgresConnection::expect_sent(int result) {
  if (result != 1) throw_broken();
  while (const int left = PQflush(handle_.get())) {
    if (left < 0) throw_broken();
    await(POLLIN | POLLOUT);
  }
}

void PostgresConnection::await(short events) {
  pollfd socket{.fd = PQsocket(handle_.get()), .events = events};
  if (socket.fd < 0) throw_broken();
  if (::poll(&socket, 1, Duration(server_patience).count()) == 0)
    throw PostgresError(shown_, "", "the server does not answer");
  if (PQconsumeInput(handle_.get()) == 0) throw_broken();
}

std::vector<Row> PostgresConnection::read_results() {
  std::vector<Row> rows;
  Result failure(nullptr, PQclear);
  for (;;) {
    while (PQisBusy(handle_.get()) != 0) await(POLLIN);
    Result result(PQgetResult(handle_.get()), PQclear);
    if (!result && failure) throw error_of(shown_, failure.get());
    const ExecStatusType status = PQresultStatus(result.get());
    if (!result || status == PGRES_COPY_IN) return rows;
    if (status == PGRES_TUPLES_OK) rows = rows_of(result.get());
    if (status == PGRES_FATAL_ERROR && !failure) failure = std::move(result);
  }
}

void PostgresConnection::throw_broken() const {
  throw PostgresError(shown_, "", PQerrorMessage(handle_.get()));
}

}  // namespace outfall::sql
