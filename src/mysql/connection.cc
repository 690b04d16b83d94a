#include "mysql/connection.h"

#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>

#include "base/fail.h"

namespace outfall::mysql {
namespace {

constexpr unsigned connect_seconds = 10;
// Oracle's MySQL alone has these.
constexpr unsigned server_is_offline = 3032;
constexpr unsigned client_was_idle = 4031;

Error::Kind kind_of(unsigned code, std::string_view reason) {
  switch (code) {
    case ER_LOCK_DEADLOCK:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_CHECKREAD:
    case ER_TABLE_DEF_CHANGED:
    case ER_NEED_REPREPARE:
      return Error::Kind::superseded;
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_HANDSHAKE_ERR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
    case CR_ERR_NET_READ:
    case CR_ERR_NET_WRITE:
    case ER_CON_COUNT_ERROR:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED:
    case ER_SERVER_SHUTDOWN:
    case ER_UNKNOWN_COM_ERROR:  // A Galera node that is not ready.
    case ER_CONNECTION_KILLED:
    case ER_QUERY_INTERRUPTED:
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case ER_NET_ERROR_ON_WRITE:
    case ER_NET_WRITE_INTERRUPTED:
    case ER_OPTION_PREVENTS_STATEMENT:
    case ER_READ_ONLY_MODE:
    case ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION:
    case ER_ERROR_DURING_COMMIT:
    case server_is_offline:
    case client_was_idle:
      return Error::Kind::unavailable;
    case CR_SSL_CONNECTION_ERROR: {
      // One code stands for a bad certificate and for a link that broke.
      const auto says = [&](std::string_view words) { return reason.find(words) != std::string_view::npos; };
      const bool is_set_up_wrong = says("ertificate") || says("required") || says("No such file");
      return is_set_up_wrong ? Error::Kind::failed : Error::Kind::unavailable;
    }
    default:
      return Error::Kind::failed;
  }
}

std::string on_one_line(std::string_view text) {
  std::string line(text);
  std::ranges::replace(line, '\n', ' ');
  return line;
}

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

void set_tls(MYSQL* handle, const Url& url) {
  const my_bool encrypts = static_cast<my_bool>(url.tls != Url::Tls::disabled);
  const my_bool checks_name = static_cast<my_bool>(url.tls == Url::Tls::verify_identity);
  if (url.tls != Url::Tls::disabled) {
    mysql_ssl_set(handle, or_null(url.key_file), or_null(url.certificate_file), or_null(url.ca_file), nullptr,
                  nullptr);
  }
  mysql_options(handle, MYSQL_OPT_SSL_ENFORCE, &encrypts);
  mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &checks_name);
}

struct Upload {
  const std::function<std::string_view()>& next;
  std::string_view rest;
  std::exception_ptr error;
};

// Replaces the library's own handler, which would open any file that the server names. With no upload, a
// request for data is refused.
void set_upload(MYSQL* handle, Upload* upload) {
  const auto open = [](void** state, const char* /*file*/, void* given) {
    *state = given;
    return given == nullptr ? 1 : 0;
  };
  const auto read = [](void* state, char* into, unsigned size) {
    auto& [next, rest, error] = *static_cast<Upload*>(state);
    try {
      if (rest.empty()) rest = next();
    } catch (...) {
      error = std::current_exception();
      return -1;
    }
    const std::size_t count = rest.copy(into, size);
    rest.remove_prefix(count);
    return static_cast<int>(count);
  };
  const auto explain = [](void* /*state*/, char* message, unsigned size) -> int {
    *fmt::format_to_n(message, size - 1, "the server asked for a local file").out = 0;
    return CR_UNKNOWN_ERROR;
  };
  mysql_set_local_infile_handler(
      handle, open, read, [](void*) {}, explain, upload);
}

}  // namespace

ServerError::ServerError(std::string_view server, unsigned code, std::string_view state,
                         std::string_view reason)
    : Error(kind_of(code, reason), fmt::format("{}: {}", server, on_one_line(reason))),
      code(code),
      state(state),
      reason(on_one_line(reason)) {}

std::string quote_name(std::string_view name) {
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + '`';
}

Connection::Connection(const Url& url, Duration patience)
    : shown_(url.shown()), handle_(mysql_init(nullptr), mysql_close) {
  if (!handle_) throw std::bad_alloc();
  const auto set = [&](mysql_option option, unsigned value) { mysql_options(handle(), option, &value); };
  const auto seconds = static_cast<unsigned>(std::chrono::ceil<std::chrono::seconds>(patience).count());
  set(MYSQL_OPT_CONNECT_TIMEOUT, connect_seconds);
  set(MYSQL_OPT_READ_TIMEOUT, seconds);
  set(MYSQL_OPT_WRITE_TIMEOUT, seconds);
  set(MYSQL_OPT_LOCAL_INFILE, 1);
  set_upload(handle(), nullptr);
  // Left to itself, the library takes "localhost" for its own socket, whatever the port.
  set(MYSQL_OPT_PROTOCOL, url.socket.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET);
  mysql_options(handle(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
  set_tls(handle(), url);

  if (mysql_real_connect(handle(), url.socket.empty() ? url.host.c_str() : "localhost", or_null(url.user),
                         url.password.c_str(), or_null(url.database), url.port, or_null(url.socket),
                         0) == nullptr) {
    throw_last_error();
  }
  if (url.tls >= Url::Tls::required && mysql_get_ssl_cipher(handle()) == nullptr)
    fail(Error::Kind::failed, "{} does not offer TLS, which the URL asks for", shown_);
  // A server may be set to ignore the character set of the handshake.
  if (mysql_set_character_set(handle(), "utf8mb4") != 0) throw_last_error();
}

std::vector<Row> Connection::query(std::string_view statement) {
  if (mysql_real_query(handle(), statement.data(), statement.size()) != 0) throw_last_error();
  const unsigned width = mysql_field_count(handle());
  if (width == 0) return {};
  const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(mysql_store_result(handle()),
                                                                        mysql_free_result);
  if (!result) throw_last_error();
  std::vector<Row> rows(mysql_num_rows(result.get()), Row(width));
  for (Row& row : rows) {
    MYSQL_ROW cells = mysql_fetch_row(result.get());
    const unsigned long* sizes = mysql_fetch_lengths(result.get());
    for (unsigned i = 0; i < width; ++i) {
      if (cells[i] != nullptr) row[i].emplace(cells[i], sizes[i]);
    }
  }
  return rows;
}

void Connection::load(std::string_view statement, const std::function<std::string_view()>& next) {
  Upload upload{next};
  set_upload(handle(), &upload);
  const int result = mysql_real_query(handle(), statement.data(), statement.size());
  set_upload(handle(), nullptr);
  if (upload.error) std::rethrow_exception(upload.error);
  if (result != 0) throw_last_error();
}

std::string Connection::quote_text(std::string_view text) const {
  std::string escaped(2 * text.size() + 1, 0);
  escaped.resize(mysql_real_escape_string(handle(), escaped.data(), text.data(), text.size()));
  return '\'' + escaped + '\'';
}

bool Connection::is_mariadb() const { return mariadb_connection(handle()) != 0; }

void Connection::throw_last_error() const {
  throw ServerError(shown_, mysql_errno(handle()), mysql_sqlstate(handle()), mysql_error(handle()));
}

}  // namespace outfall::mysql
