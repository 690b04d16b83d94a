#include "store/webhdfs/http.h"

#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "base/times.h"

namespace outfall::webhdfs {
namespace {

constexpr Duration look_up_every{200};
constexpr long piece_size = 256 << 10;

Http& self(void* http) { return *static_cast<Http*>(http); }

}  // namespace

std::string origin_of(std::string_view url) {
  return lower_case(url.substr(0, url.find_first_of("/?#", url.find("://") + 3)));
}

Http::Http(const hdfs::Settings& settings, const std::string& ca) : timeout_(settings.rpc_timeout) {
  curl_.set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  curl_.set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(settings.connect_timeout.count()));
  for (const CURLoption size : {CURLOPT_BUFFERSIZE, CURLOPT_UPLOAD_BUFFERSIZE}) curl_.set(size, piece_size);
  curl_.trust(ca);
  set_callbacks();
}

void Http::set_callbacks() {
  const curl_write_callback take = [](char* bytes, std::size_t, std::size_t size, void* data) {
    self(data).received_.append({bytes, size});
    return size;
  };
  const curl_read_callback give = [](char* into, std::size_t, std::size_t size, void* data) -> std::size_t {
    Http& http = self(data);
    http.last_news_ = std::chrono::steady_clock::now();
    http.ready_to_send_ = http.unsent_.empty() && !http.body_ended_;
    if (http.ready_to_send_) return CURL_READFUNC_PAUSE;
    const std::size_t count = http.unsent_.copy(into, size);
    http.unsent_.remove_prefix(count);
    return count;
  };
  curl_.set(CURLOPT_WRITEFUNCTION, take);
  curl_.set(CURLOPT_WRITEDATA, this);
  curl_.set(CURLOPT_READFUNCTION, give);
  curl_.set(CURLOPT_READDATA, this);
}

void Http::start(const Request& request) {
  const auto add_header = [&](const std::string& line) {
    headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
  };
  const bool is_put = std::string_view(request.method) == "PUT";
  headers_.reset();
  add_header("Expect:");
  if (is_put) add_header("Content-Type: application/octet-stream");
  if (!request.authorization.empty()) add_header("Authorization: " + request.authorization);
  curl_.set(CURLOPT_HTTPHEADER, headers_.get());
  curl_.set(CURLOPT_URL, request.url.c_str());
  curl_.set(CURLOPT_UPLOAD, is_put ? 1L : 0L);
  curl_.set(CURLOPT_INFILESIZE_LARGE, curl_off_t{request.has_body ? -1 : 0});
  curl_.set(CURLOPT_CUSTOMREQUEST, request.method);
  // If a kept connection closes without an answer, libcurl sends the request again by itself.
  curl_.set(CURLOPT_FRESH_CONNECT, request.repeatable ? 0L : 1L);
  curl_.set(CURLOPT_FORBID_REUSE, request.repeatable ? 0L : 1L);

  origin_ = origin_of(request.url);
  received_.resize(0);
  unsent_ = {};
  handed_out_ = ready_to_send_ = false;
  body_ended_ = !request.has_body;
  curl_.begin();
  busy_ = true;
  if (request.has_body) serve_until([&] { return ready_to_send_ || is_answered(); });
}

// Also returns when the exchange ends. It serves the network at least once.
template <class Condition>
void Http::serve_until(Condition done) {
  last_news_ = std::chrono::steady_clock::now();
  while (busy_) {
    if (const std::optional<CURLcode> end = curl_.serve()) {
      if (*end != CURLE_OK) give_up(*end);
      busy_ = false;
    } else if (done()) {
      return;
    } else if (std::chrono::steady_clock::now() > last_news_ + timeout_) {
      give_up(CURLE_ABORTED_BY_CALLBACK);
    } else {
      curl_.wait_for_network(look_up_every);
    }
  }
}

long Http::status_so_far() const { return curl_.info(CURLINFO_RESPONSE_CODE, 0L); }

// A DataNode sends 100 Continue unasked.
bool Http::is_answered() const { return !busy_ || status_so_far() >= 200; }

void Http::resume_sending() {
  if (std::exchange(ready_to_send_, false) && busy_) curl_.resume_sending();
}

bool Http::write(std::string_view bytes) {
  unsent_ = bytes;
  if (!bytes.empty()) resume_sending();
  serve_until([&] { return unsent_.empty() || is_answered(); });
  unsent_ = {};
  return !is_answered();
}

long Http::status() {
  // A body that was answered early is left unended, so that it cannot be taken for whole. It is resumed all
  // the same, since libcurl never finishes an exchange that is paused.
  if (!body_ended_) body_ended_ = !is_answered();
  resume_sending();
  if (received_.empty()) serve_until([&] { return !received_.empty(); });
  return status_so_far();
}

std::string_view Http::read() {
  if (std::exchange(handed_out_, true)) received_.resize(0);
  if (received_.empty()) serve_until([&] { return !received_.empty(); });
  return received_.view();
}

std::string Http::read_all(std::size_t limit) {
  std::string all;
  for (std::string_view piece = read(); !piece.empty(); piece = read()) {
    if (all.size() + piece.size() > limit)
      fail(Error::Kind::failed, "the answer of {} is longer than {}", origin_, show_size(limit));
    all += piece;
  }
  return all;
}

std::string Http::location() const {
  const char* url = curl_.info<const char*>(CURLINFO_REDIRECT_URL, nullptr);
  return url != nullptr ? url : "";
}

void Http::give_up(CURLcode code) {
  const std::string cause =
      code == CURLE_ABORTED_BY_CALLBACK ? "no answer in " + show_duration(timeout_) : curl_.cause_of(code);
  const std::string message = fmt::format("{}: {}", origin_, cause);
  const long sent = curl_.info(CURLINFO_REQUEST_SIZE, 0L);
  // With `busy_` left as it is, nobody uses this again.
  curl_.drop();
  if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
    fail(Error::Kind::failed, "{}; use the name in its certificate, and give a private authority as tls: {}",
         message, "{ca: FILE}");
  }
  if (code == CURLE_SSL_CONNECT_ERROR) throw NotSent(message + "; without TLS, the URL is webhdfs://");
  if (sent == 0 && code != CURLE_SEND_ERROR) throw NotSent(message);
  if (code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_WEIRD_SERVER_REPLY)
    fail(Error::Kind::failed, "{} does not answer in HTTP; with TLS, the URL is swebhdfs://", origin_);
  throw Error(Error::Kind::unavailable, message);
}

}  // namespace outfall::webhdfs
