#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "outfall/error.h"
#include "store/curl.h"
#include "store/ftp/server.h"

namespace outfall::ftp {

// One exchange with a server.
struct Request {
  std::string verb;  // For errors: "cannot VERB URL".
  std::string path;
  bool directory = false;
  bool body = true;  // Whether to fetch the file or the listing, or only to look.
  std::uint64_t offset = 0;
  std::string list_command;
  std::vector<std::string> commands;  // To send in place of anything about `path`.
};

// The server said no to one request. That may mean that the path is missing, or forbidden.
class Refusal : public Error {
 public:
  explicit Refusal(const std::string& message) : Error(Kind::failed, message) {}
};

// A login at a server, which is kept from one request to the next, and made again if it was lost. Used by one
// thread at a time. The network is served only inside its calls, so TCP holds back what is not yet wanted.
class Connection {
 public:
  explicit Connection(Server& server);
  ~Connection();
  Connection(const Connection&) = delete;

  // Returns once the answer has begun. The last request's answer must have ended.
  void start(Request request);
  // The next bytes, which last until the next call. Empty only at the proper end.
  std::string_view read();
  [[nodiscard]] bool busy() const { return busy_; }
  // A newer libcurl goes on using an SSH connection that has ended, and calls each file missing.
  [[nodiscard]] bool is_cut_off() const;

  // About the file of the last request, if the server told.
  [[nodiscard]] std::optional<std::int64_t> size() const;
  [[nodiscard]] std::optional<std::int64_t> modified_ms() const;
  // FTP's last reply, and its login directory.
  [[nodiscard]] const std::string& reply() const { return reply_; }
  [[nodiscard]] std::string home() const;

 private:
  void set_login();
  void set_callbacks();
  void send();
  void wait();
  [[nodiscard]] bool gives_up() const;
  [[noreturn]] void throw_error(CURLcode code) const;
  [[nodiscard]] std::string cause_of(CURLcode code) const;

  Server& server_;
  Request request_;
  bool busy_ = false;
  bool implicit_tls_ = false;
  Buffer received_;
  bool handed_out_ = false;
  std::string reply_;
  bool in_reply_ = false;
  curl_khmatch host_key_ = CURLKHMATCH_OK;
  Clock::time_point last_news_;
  std::set<curl_socket_t> sockets_;

  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> commands_{nullptr, curl_slist_free_all};
  Curl curl_;  // Last, as it calls back until it is gone.
};

}  // namespace outfall::ftp
