#include "store/webhdfs/client.h"

#include <algorithm>
#include <array>

#include "base/server_url.h"
#include "base/text.h"
#include "store/hdfs/backoff.h"
#include "store/webhdfs/replies.h"
#include "store/webhdfs/spnego.h"

namespace outfall::webhdfs {
namespace {

using namespace std::chrono_literals;
using Reason = hdfs::Refusal::Reason;

constexpr long ok = 200;
constexpr long redirect = 307;
constexpr long unauthorized = 401;
constexpr long forbidden = 403;
constexpr std::size_t longest_refusal = 1 << 20;
constexpr std::size_t longest_answer = 1 << 30;  // A listing of three million files.
constexpr auto fail_over_patience = 10s;
// The NameNode takes minutes to learn that a DataNode is dead, but each time picks one at random.
constexpr int datanodes_to_try = 5;

std::string location_of(Http& http) {
  http.read_all(longest_refusal);
  return http.location();
}

}  // namespace

std::string encoded(const std::string& path) {
  // Java would replace the bad bytes, and so take different paths for the same.
  if (!is_utf8(path)) fail(Error::Kind::failed, "an HDFS path must be valid UTF-8");
  return percent_encoded(path, "/");
}

void Client::GiveBack::operator()(Http* http) const {
  std::unique_ptr<Http> owned(http);
  const std::lock_guard lock(owner->mutex_);
  if (!owned->busy()) owner->idle_.push_back(std::move(owned));
}

Client::Exchange Client::borrow() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) idle_.push_back(std::make_unique<Http>(cluster_.settings, cluster_.ca));
  Http* http = idle_.back().release();
  idle_.pop_back();
  return {http, {this}};
}

void Client::expect(Http& http, long status, bool moving_data) const {
  const long answered = http.status();
  if (answered == status) return;
  if (const auto refusal = parse_refusal(http.read_all(longest_refusal), moving_data);
      refusal && answered != unauthorized) {
    throw hdfs::Refusal(*refusal);
  }
  if (answered == unauthorized && !cluster_.settings.kerberos) {
    fail(Error::Kind::failed,
         "{} demands Kerberos; point HADOOP_CONF_DIR at the cluster's configuration, or set `kerberos`",
         http.origin());
  }
  if (cluster_.settings.kerberos && (answered == unauthorized || answered == forbidden))
    fail(Error::Kind::unavailable, "{} did not accept the Kerberos ticket; do the clocks agree?",
         http.origin());
  // A bare 404 says nothing about the path.
  constexpr long too_many_requests = 429;
  if (answered >= 500 || answered == too_many_requests || answered < ok)
    fail(Error::Kind::unavailable, "{} answered with HTTP status {}", http.origin(), answered);
  fail(Error::Kind::failed, "{} answered with HTTP status {}: check that it serves WebHDFS, and to this user",
       http.origin(), answered);
}

// An open server would ignore the ticket, and act for its anonymous user.
void Client::require_kerberos(const std::string& origin) {
  if (demands_kerberos_) return;
  const Exchange http = borrow();
  http->start({.url = origin + "/webhdfs/v1/?op=GETHOMEDIRECTORY"});
  if (http->status() != unauthorized) {
    expect(*http, ok, /*moving_data=*/false);
    fail(Error::Kind::failed,
         "{} does not ask for Kerberos, and Outfall never falls back to simple "
         "authentication",
         origin);
  }
  demands_kerberos_ = true;
}

void Client::identify(Request& request, bool add_user) const {
  const auto& kerberos = cluster_.settings.kerberos;
  const std::string& user = cluster_.settings.user;
  if (!kerberos) {
    if (add_user) request.url += "&user.name=" + percent_encoded(user);
    return;
  }
  if (kerberos->user.keytab.empty()) net::renew_ticket_cache();
  const net::KerberosLogin login = net::log_in(kerberos->user);
  request.authorization = negotiate(login, parse_server_url(origin_of(request.url)).host);
  if (add_user && !user.empty() && user != login.principal.substr(0, login.principal.find_first_of("/@")))
    request.url += "&doas=" + percent_encoded(user);
}

Client::Exchange Client::ask(const std::string& origin, const Operation& operation) {
  Request request{
      .method = operation.method,
      .url = fmt::format("{}/webhdfs/v1{}?op={}", origin, encoded(operation.path), operation.query),
      .repeatable = operation.repeatable};
  if (cluster_.settings.kerberos) require_kerberos(origin);
  identify(request, /*add_user=*/true);
  Exchange http = borrow();
  http->start(request);
  if (!operation.moves_data || http->status() != redirect) expect(*http, ok, operation.moves_data);
  return http;
}

// An operation that is not repeatable moves on only if it certainly had no effect.
Client::Exchange Client::ask(const Operation& operation) {
  const std::size_t count = cluster_.origins.size();
  for (hdfs::Backoff backoff(fail_over_patience);;) {
    std::vector<std::string> problems;
    bool will_be_ready = false;
    const std::size_t first = active_;
    for (std::size_t turn = 0; turn < count; ++turn) {
      const std::size_t index = (first + turn) % count;
      try {
        Exchange http = ask(cluster_.origins[index], operation);
        active_ = index;
        return http;
      } catch (const hdfs::Refusal& refusal) {
        if (refusal.reason() != Reason::standby && refusal.reason() != Reason::not_ready) throw;
        will_be_ready = true;
        problems.emplace_back(refusal.what());
      } catch (const NotSent& error) {
        problems.emplace_back(error.what());
      } catch (const Error& error) {
        if (error.kind() != Error::Kind::unavailable) throw;
        active_ = (index + 1) % count;
        if (!operation.repeatable) throw;
        problems.emplace_back(error.what());
      }
    }
    problems.erase(std::unique(problems.begin(), problems.end()), problems.end());
    if (!will_be_ready) throw Error(Error::Kind::unavailable, join(problems, "; "));
    if (!backoff.wait()) throw NotReady(join(problems, "; "));
  }
}

Client::Exchange Client::follow(const Operation& operation, bool with_body) {
  for (int tries = 1;; ++tries) {
    Exchange http = ask(operation);
    if (!with_body && http->status() == ok) return http;  // HttpFS sends the file itself.
    expect(*http, redirect, /*moving_data=*/true);
    Request request{.method = operation.method,
                    .url = location_of(*http),
                    .repeatable = !with_body,
                    .has_body = with_body};
    const std::string origin = origin_of(request.url);
    if (!origin.starts_with("https://") && (cluster_.tls || !origin.starts_with("http://"))) {
      fail(Error::Kind::failed, "{} redirects to an address without {}; see the cluster's dfs.http.policy",
           http->origin(), cluster_.tls ? "TLS" : "HTTP");
    }
    // A DataNode goes by the token in its URL.
    if (origin == http->origin()) identify(request, /*add_user=*/false);
    try {
      http->start(request);
      if (!with_body) expect(*http, ok, /*moving_data=*/true);
      return http;
    } catch (const NotSent&) {
      if (tries == datanodes_to_try) throw;
    }
  }
}

std::string Client::call(const Operation& operation) { return ask(operation)->read_all(longest_answer); }

std::optional<FileInfo> Client::stat(const std::string& path) {
  std::optional<FileInfo> info;
  unless(Error::Kind::not_found, [&] {
    info = parse_status(call({.path = path, .query = "GETFILESTATUS"}));
    info->name = path.substr(path.rfind('/') + 1);
  });
  return info;
}

Client::Exchange Client::download(const std::string& path, std::uint64_t offset) {
  return follow({.path = path, .query = fmt::format("OPEN&offset={}", offset), .moves_data = true},
                /*with_body=*/false);
}

Client::Exchange Client::upload(const std::string& path) {
  return follow(creation(path), /*with_body=*/true);
}

// This first step only asks where to send the file.
Operation Client::creation(const std::string& path) const {
  const hdfs::Settings& settings = cluster_.settings;
  std::string query =
      "CREATE&overwrite=false&createparent=false&createflag=CREATE,SYNC_BLOCK" + permission(0666);
  if (settings.replication) query += fmt::format("&replication={}", *settings.replication);
  if (settings.block_size) query += fmt::format("&blocksize={}", *settings.block_size);
  return {.method = "PUT", .path = path, .query = query, .moves_data = true};
}

std::string Client::permission(std::uint32_t bits) const {
  return fmt::format("&permission={:o}&unmaskedpermission={:o}", bits & ~cluster_.settings.umask, bits);
}

// Only a NameNode names itself in its redirect, and one before Hadoop 2.8 leaves our options out of it.
bool Client::is_gateway() {
  if (const std::lock_guard lock(mutex_); is_gateway_) return *is_gateway_;
  const std::string location = location_of(*ask(creation("/.outfall-probe")));
  const bool is_strict =
      std::ranges::all_of(std::array{"namenoderpcaddress=", "createparent=false", "SYNC_BLOCK"},
                          [&](const char* part) { return location.find(part) != std::string::npos; });
  const std::lock_guard lock(mutex_);
  return is_gateway_.emplace(!is_strict);
}

}  // namespace outfall::webhdfs
