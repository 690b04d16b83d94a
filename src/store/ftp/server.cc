#include "store/ftp/server.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/fail.h"
#include "base/host.h"
#include "base/text.h"

namespace outfall::ftp {
namespace {

int usual_port(std::string_view scheme) {
  if (scheme == "sftp") return 22;
  return scheme == "ftps" ? 990 : 21;
}

std::string in_home(std::string_view name) {
  const char* home = std::getenv("HOME");
  return fmt::format("{}/{}", home != nullptr ? home : "", name);
}

std::string in_ssh_directory(const std::string& name) { return in_home(".ssh/" + name); }

std::string default_key() {
  for (const char* name : {"id_ed25519", "id_ecdsa", "id_rsa"}) {
    if (std::string path = in_ssh_directory(name); access(path.c_str(), R_OK) == 0) return path;
  }
  return "";
}

// libcurl asks a host only for the kind of key that comes first here, and with libssh2 before 1.11 it asks
// for an RSA key in a way that OpenSSH refuses. So those go last, in a copy in memory.
Descriptor with_rsa_last(const std::string& known_hosts) {
  std::vector<std::string> lines;
  const Location file = open_store(known_hosts);
  unless(Error::Kind::not_found, [&] { lines = split(read_file(*file.store, file.path), '\n'); });
  std::ranges::stable_partition(lines, [](const auto& line) { return line.find(" ssh-rsa ") == line.npos; });
  const std::string text = join(lines, "\n") + '\n';
  Descriptor copy(memfd_create("known_hosts", MFD_CLOEXEC));
  if (write(copy.get(), text.data(), text.size()) != static_cast<ssize_t>(text.size())) {
    fail(Error::Kind::failed, "cannot load {}: {}", known_hosts, system_message(errno));
  }
  return copy;
}

}  // namespace

Server::Server(ServerUrl url, RemoteOptions options)
    : implicit_tls(url.scheme == "ftps" && url.port != 21),
      url_(std::move(url)),
      options_(std::move(options)) {
  if (url_.host.empty()) fail(Error::Kind::usage, "expected {}://USER:PASSWORD@HOST/PATH", url_.scheme);
  if (std::ranges::any_of(url_.user + url_.password, [](unsigned char byte) { return byte < ' '; })) {
    fail(Error::Kind::usage, "a user or password cannot hold a line break or another control character");
  }
  if (!is_sftp() && !(options_.ssh_key + options_.known_hosts).empty()) {
    fail(Error::Kind::usage, "'ssh' is only for sftp://");
  }
  if (!options_.ca.empty() && (is_sftp() || url_.scheme == "ftp")) {
    fail(Error::Kind::usage, "'tls' is only for ftps:// and ftpes://");
  }
  // The same server must give its files the same names, however its address is spelt.
  url_.host = lower_case(url_.host);
  if (url_.port == usual_port(url_.scheme)) url_.port = 0;
  prefix_ = fmt::format("{}://{}{}{}", url_.scheme, url_.user.empty() ? "" : percent_encoded(url_.user) + '@',
                        url_.host_and_port(), is_absolute() && !is_sftp() ? "/" : "");
  if (!is_sftp()) return;
  if (url_.user.empty()) fail(Error::Kind::usage, "name the user, as in sftp://USER@HOST/PATH");
  if (options_.ssh_key.empty()) options_.ssh_key = default_key();
  if (options_.known_hosts.empty()) options_.known_hosts = in_ssh_directory("known_hosts");
  known_hosts_ = with_rsa_last(options_.known_hosts);
}

int Server::port() const { return url_.port != 0 ? url_.port : usual_port(url_.scheme); }

bool Server::lacks_password() const {
  const bool is_anonymous = url_.user.empty() || url_.user == "anonymous" || url_.user == "ftp";
  return !is_sftp() && !is_anonymous && url_.password.empty() && access(in_home(".netrc").c_str(), R_OK) != 0;
}

std::string Server::sorted_known_hosts() const { return fmt::format("/proc/self/fd/{}", known_hosts_.get()); }

std::string Server::url(std::string_view path) const { return prefix_ + std::string(path); }

std::string Server::argument(std::string_view path) const {
  if (std::ranges::any_of(path, [](unsigned char byte) { return byte < ' '; })) {
    fail(Error::Kind::failed, "FTP cannot name {}, which holds a control character: rename it",
         url(percent_encoded(path, "/")));
  }
  if (is_absolute()) return std::string(path);
  // Servers give these a meaning at the start.
  return (path.find_first_of(" -~") == 1 ? "./" : "") + std::string(path.substr(1));
}

}  // namespace outfall::ftp
