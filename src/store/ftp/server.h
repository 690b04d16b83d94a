#pragma once

#include <atomic>
#include <string>

#include "base/descriptor.h"
#include "base/server_url.h"
#include "outfall/task.h"
#include "store/store.h"

namespace outfall::ftp {

// An FTP or SFTP server and our login there, as all connections to it share them.
class Server {
 public:
  // Touches no server. A bad URL is a usage Error.
  Server(ServerUrl url, RemoteOptions options);

  [[nodiscard]] const ServerUrl& login() const { return url_; }
  // With the defaults filled in.
  [[nodiscard]] const RemoteOptions& options() const { return options_; }
  [[nodiscard]] bool is_sftp() const { return url_.scheme == "sftp"; }
  [[nodiscard]] bool is_absolute() const { return is_sftp() || url_.rest.starts_with("//"); }
  [[nodiscard]] int port() const;
  // Whether a login is sure to fail, which servers count against the account.
  [[nodiscard]] bool lacks_password() const;
  // A file with the known hosts, in an order that libcurl can use.
  [[nodiscard]] std::string sorted_known_hosts() const;

  // As users see it: with no password, and with the path as plain text.
  [[nodiscard]] std::string url(std::string_view path) const;
  // As an FTP command names it. Refuses one that would end the command early.
  [[nodiscard]] std::string argument(std::string_view path) const;

  // What connections have found out.
  std::atomic<bool> implicit_tls;
  std::atomic<bool> has_let_us_in = false;

 private:
  ServerUrl url_;
  RemoteOptions options_;
  std::string prefix_;
  Descriptor known_hosts_;
};

}  // namespace outfall::ftp
