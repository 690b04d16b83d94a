#include "store/ftp/connection.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "base/times.h"
#include "store/interruptible.h"

namespace outfall::ftp {
namespace {

constexpr Duration look_up_every{100};
// Larger pieces only make libssh2 ask for more ahead, and hold it.
constexpr long sftp_piece = 64 << 10;
constexpr long ftp_piece = 256 << 10;

Connection& self(void* connection) { return *static_cast<Connection*>(connection); }

}  // namespace

Connection::Connection(Server& server) : server_(server) {
  curl_.set(CURLOPT_FTP_SKIP_PASV_IP, 1L);
  // libcurl keeps an entry for each data port, and walks them all after every file.
  curl_.set(CURLOPT_DNS_CACHE_TIMEOUT, 0L);
  curl_.set(CURLOPT_BUFFERSIZE, server_.is_sftp() ? sftp_piece : ftp_piece);
  set_login();
  set_callbacks();
}

Connection::~Connection() {
  // libcurl says goodbye, and would wait for the answer.
  for (const curl_socket_t socket : sockets_) shutdown(socket, SHUT_RD);
}

void Connection::set_login() {
  const ServerUrl& login = server_.login();
  const RemoteOptions& options = server_.options();
  if (server_.lacks_password())
    fail(Error::Kind::failed, "{} needs a password, in the URL or in ~/.netrc", server_.url("/"));
  curl_.set_text(CURLOPT_PASSWORD, login.password);
  if (login.password.empty()) curl_.set(CURLOPT_NETRC, static_cast<long>(CURL_NETRC_OPTIONAL));
  if (server_.is_sftp()) {
    curl_.set(CURLOPT_SSH_KNOWNHOSTS, server_.sorted_known_hosts().c_str());
    curl_.set_text(CURLOPT_SSH_PRIVATE_KEYFILE, options.ssh_key);
    curl_.set_text(CURLOPT_KEYPASSWD, options.passphrase);
  } else if (login.scheme != "ftp") {
    curl_.set(CURLOPT_USE_SSL, static_cast<long>(CURLUSESSL_ALL));
    curl_.set(CURLOPT_FTPSSLAUTH, static_cast<long>(CURLFTPAUTH_TLS));
    curl_.trust(options.ca);
  }
}

void Connection::set_callbacks() {
  for (const CURLoption data : {CURLOPT_WRITEDATA, CURLOPT_HEADERDATA, CURLOPT_XFERINFODATA,
                                CURLOPT_OPENSOCKETDATA, CURLOPT_CLOSESOCKETDATA, CURLOPT_SSH_KEYDATA}) {
    curl_.set(data, this);
  }
  const curl_write_callback on_bytes = [](char* bytes, std::size_t, std::size_t size, void* data) {
    if (self(data).request_.body) self(data).received_.append({bytes, size});
    return size;
  };
  const curl_write_callback on_reply = [](char* bytes, std::size_t, std::size_t size, void* data) {
    // A reply of several lines may have its news in any of them.
    std::string& reply = self(data).reply_;
    const bool goes_on = reply.size() > 3 && reply.size() < 1000 && self(data).in_reply_;
    reply = (goes_on ? reply + ' ' : "") + std::string(trim({bytes, size}));
    self(data).in_reply_ = size < 4 || bytes[3] != ' ' || !parse_integer({bytes, 3});
    self(data).last_news_ = Clock::now();
    return size;
  };
  // Also called inside the few waits that libcurl makes by itself.
  const curl_xferinfo_callback on_progress = [](void* data, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return self(data).gives_up() ? 1 : 0;
  };
  const curl_opensocket_callback on_open = [](void* data, curlsocktype, curl_sockaddr* address) {
    const curl_socket_t opened = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    if (opened >= 0) self(data).sockets_.insert(opened);
    return opened;
  };
  const curl_closesocket_callback on_close = [](void* data, curl_socket_t socket) {
    self(data).sockets_.erase(socket);
    return close(socket);
  };
  const curl_sshkeycallback on_host_key = [](CURL*, const curl_khkey*, const curl_khkey*, curl_khmatch match,
                                             void* data) -> int {
    self(data).host_key_ = match;
    return match == CURLKHMATCH_OK ? CURLKHSTAT_FINE : CURLKHSTAT_REJECT;
  };
  curl_.set(CURLOPT_WRITEFUNCTION, on_bytes);
  curl_.set(CURLOPT_HEADERFUNCTION, on_reply);
  curl_.set(CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_.set(CURLOPT_NOPROGRESS, 0L);
  curl_.set(CURLOPT_OPENSOCKETFUNCTION, on_open);
  curl_.set(CURLOPT_CLOSESOCKETFUNCTION, on_close);
  curl_.set(CURLOPT_SSH_KEYFUNCTION, on_host_key);
}

void Connection::start(Request request) {
  request_ = std::move(request);
  commands_.reset();
  for (const std::string& command : request_.commands) {
    commands_.reset(curl_slist_append(commands_.release(), command.c_str()));
  }
  // FTP's go last, when the connection is back in the login directory.
  curl_.set(server_.is_sftp() ? CURLOPT_QUOTE : CURLOPT_POSTQUOTE, commands_.get());
  // A listing has to be made from within, since LIST takes its argument for a pattern.
  curl_.set(CURLOPT_FTP_FILEMETHOD,
            static_cast<long>(request_.directory ? CURLFTPMETHOD_SINGLECWD : CURLFTPMETHOD_NOCWD));
  curl_.set_text(CURLOPT_CUSTOMREQUEST, request_.list_command);
  curl_.set(CURLOPT_NOBODY, request_.body ? 0L : 1L);
  curl_.set(CURLOPT_FILETIME, request_.body || commands_ ? 0L : 1L);
  curl_.set(CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(request_.offset));
  send();
  wait();
}

void Connection::send() {
  std::string path = commands_ ? "/" : request_.path;
  if (request_.directory && path != "/") path += '/';
  if (!server_.is_sftp()) path = commands_ ? "/" : '/' + server_.argument(path);
  const ServerUrl& login = server_.login();
  implicit_tls_ = server_.implicit_tls;
  const char* ftp = implicit_tls_ ? "ftps" : "ftp";
  curl_.set(CURLOPT_URL, fmt::format("{}://{}{}", server_.is_sftp() ? "sftp" : ftp,
                                     ServerUrl{.host = login.host, .port = server_.port()}.host_and_port(),
                                     percent_encoded(path, "/"))
                             .c_str());
  curl_.set_text(CURLOPT_USERNAME, login.user);
  received_.resize(0);
  handed_out_ = in_reply_ = false;
  reply_.clear();
  curl_.begin();
  busy_ = true;
}

std::string_view Connection::read() {
  if (std::exchange(handed_out_, true)) received_.resize(0);
  wait();
  return received_.view();
}

void Connection::wait() {
  last_news_ = Clock::now();
  while (busy_ && received_.empty()) {
    const std::optional<CURLcode> end = curl_.serve();
    if (!end) {
      if (!received_.empty()) break;
      if (gives_up()) throw_error(CURLE_ABORTED_BY_CALLBACK);
      curl_.wait_for_network(look_up_every);
      continue;
    }
    const CURLcode code = *end;
    busy_ = false;
    if (is_cut_off()) {
      fail(Error::Kind::unavailable, "cannot {} {}: the server closed the connection", request_.verb,
           server_.url(request_.path));
    }
    if (code == CURLE_SSL_CONNECT_ERROR && implicit_tls_ && !server_.has_let_us_in) {
      // People write ftps:// for both kinds, and this server may be waiting for AUTH TLS.
      server_.implicit_tls = false;
      send();
    } else if (code != CURLE_OK && code != CURLE_BAD_DOWNLOAD_RESUME) {
      throw_error(code);
    }
  }
  server_.has_let_us_in = true;
}

bool Connection::is_cut_off() const {
  return server_.is_sftp() && std::ranges::any_of(sockets_, [](curl_socket_t socket) {
           pollfd watched{.fd = socket, .events = POLLRDHUP};
           return poll(&watched, 1, 0) > 0;
         });
}

bool Connection::gives_up() const {
  return Interruptible::interrupted() || Clock::now() > last_news_ + server_.options().timeout;
}

std::string Connection::cause_of(CURLcode code) const {
  const ServerUrl& login = server_.login();
  const RemoteOptions& options = server_.options();
  if (code == CURLE_ABORTED_BY_CALLBACK) return "no answer in " + show_duration(options.timeout);
  if (code == CURLE_PEER_FAILED_VERIFICATION && host_key_ == CURLKHMATCH_MISSING) {
    return fmt::format(
        "the host is unknown: run `ssh-keyscan -p {} {} >> {}`, and check the key with its owner",
        server_.port(), login.host, options.known_hosts);
  }
  if (code == CURLE_PEER_FAILED_VERIFICATION && host_key_ == CURLKHMATCH_MISMATCH) {
    return fmt::format("the host's key is not the one in {}: ask its owner whether it has changed",
                       options.known_hosts);
  }
  const bool is_refused = reply_.starts_with('4') || reply_.starts_with('5');
  std::string cause = is_refused ? reply_ : curl_.cause_of(code);
  if (code == CURLE_PEER_FAILED_VERIFICATION && !server_.is_sftp()) {
    return cause + "; use the name in its certificate, and give a private authority as tls: {ca: FILE}";
  }
  if (code == CURLE_USE_SSL_FAILED) return fmt::format("the server offers no TLS ({})", cause);
  if (code != CURLE_LOGIN_DENIED) return cause;
  return fmt::format("the login was refused ({}): check the user and {}", cause,
                     server_.is_sftp()        ? "the password or ssh: {key: FILE}"
                     : login.password.empty() ? "give the password, in the URL or in ~/.netrc"
                                              : "the password, or whether the server wants ftpes://");
}

void Connection::throw_error(CURLcode code) const {
  const std::string message =
      fmt::format("cannot {} {}: {}", request_.verb, server_.url(request_.path), cause_of(code));
  if (reply_.starts_with('4')) throw Error(Error::Kind::unavailable, message);
  switch (code) {
    case CURLE_REMOTE_FILE_NOT_FOUND:
    case CURLE_REMOTE_ACCESS_DENIED:
    case CURLE_QUOTE_ERROR:
    case CURLE_FTP_COULDNT_RETR_FILE:
    case CURLE_FTP_COULDNT_USE_REST:
      server_.has_let_us_in = true;
      throw Refusal(message);
    case CURLE_LOGIN_DENIED:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_USE_SSL_FAILED:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_UNSUPPORTED_PROTOCOL:
      // Later on it is the server that has changed, and it is waited for like one that is down.
      throw Error(server_.has_let_us_in ? Error::Kind::unavailable : Error::Kind::failed, message);
    default:
      throw Error(Error::Kind::unavailable, message);
  }
}

std::optional<std::int64_t> Connection::size() const {
  const auto size = curl_.info<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, -1);
  // Over SFTP, libcurl calls a size of zero unknown.
  if (size < 0) return server_.is_sftp() ? std::optional<std::int64_t>(0) : std::nullopt;
  return size;
}

std::optional<std::int64_t> Connection::modified_ms() const {
  const auto seconds = curl_.info<curl_off_t>(CURLINFO_FILETIME_T, -1);
  return seconds < 0 ? std::nullopt : std::optional<std::int64_t>(seconds * 1000);
}

std::string Connection::home() const {
  const char* path = curl_.info<const char*>(CURLINFO_FTP_ENTRY_PATH, nullptr);
  return path != nullptr ? path : "/";
}

}  // namespace outfall::ftp
