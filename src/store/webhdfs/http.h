#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "outfall/bytes.h"
#include "outfall/error.h"
#include "store/curl.h"
#include "store/hdfs/settings.h"

namespace outfall::webhdfs {

struct Request {
  const char* method = "GET";
  std::string url;
  std::string authorization;  // The header's value, if any.
  bool repeatable = true;     // Whether it may reach the server twice.
  bool has_body = false;
};

// No byte of the request was sent, so any request may be made again.
class NotSent : public Error {
 public:
  explicit NotSent(const std::string& message) : Error(Kind::unavailable, message) {}
};

// One HTTP exchange at a time, on one thread at a time, with the connection kept between them. The network is
// served only inside its calls, so TCP holds back what is not yet wanted. It follows no redirect, and its
// errors name the server but never the URL, which may hold a token.
class Http {
 public:
  Http(const hdfs::Settings& settings, const std::string& ca);

  void start(const Request& request);
  // Sends a part of the request's body. False if the server has answered instead of taking it.
  [[nodiscard]] bool write(std::string_view bytes);
  // Ends the request's body, if it has one, and waits for the answer to begin.
  long status();
  // The next bytes of the answer, which last until the next call. Empty only at its proper end.
  std::string_view read();
  // The rest of the answer, which is refused if it is longer than `limit`.
  std::string read_all(std::size_t limit);

  [[nodiscard]] bool busy() const { return busy_; }
  // Where a redirect that has been read leads.
  [[nodiscard]] std::string location() const;
  [[nodiscard]] const std::string& origin() const { return origin_; }

 private:
  void set_callbacks();
  template <class Condition>
  void serve_until(Condition done);
  [[nodiscard]] long status_so_far() const;
  [[nodiscard]] bool is_answered() const;
  void resume_sending();
  [[noreturn]] void give_up(CURLcode code);

  const std::chrono::milliseconds timeout_;  // Of silence.
  std::string origin_;
  bool busy_ = false;
  bool ready_to_send_ = false;  // libcurl waits for more of the body.
  bool body_ended_ = false;
  std::string_view unsent_;
  Buffer received_;
  bool handed_out_ = false;
  std::chrono::steady_clock::time_point last_news_;

  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
  Curl curl_;  // Last, as it calls back until it is gone.
};

// SCHEME://HOST:PORT
[[nodiscard]] std::string origin_of(std::string_view url);

}  // namespace outfall::webhdfs
