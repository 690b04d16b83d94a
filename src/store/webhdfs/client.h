#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/fail.h"
#include "store/not_ready.h"
#include "store/webhdfs/cluster.h"
#include "store/webhdfs/http.h"

namespace outfall::webhdfs {

struct Operation {
  const char* method = "GET";
  std::string path;
  std::string query;        // From the operation's name on, encoded.
  bool repeatable = true;   // Whether doing it twice is the same as once.
  bool moves_data = false;  // It may be redirected to a DataNode.
};

// Sends operations to whichever server is active, as the right user. Safe on any thread.
class Client {
 public:
  struct GiveBack {
    Client* owner = nullptr;
    void operator()(Http* http) const;
  };
  using Exchange = std::unique_ptr<Http, GiveBack>;

  explicit Client(Cluster cluster) : cluster_(std::move(cluster)) {}

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] std::string url(std::string_view path) const { return cluster_.name + std::string(path); }

  // Runs `step`, and says in its Error what was being done.
  template <class Step>
  auto attempt(std::string_view action, std::string_view path, Step&& step) const try {
    return step();
  } catch (const NotReady& error) {
    throw NotReady(fmt::format("cannot {} {}: {}", action, url(path), error.what()));
  } catch (const Error& error) {
    fail(error.kind(), "cannot {} {}: {}", action, url(path), error.what());
  }

  // The body of a successful answer.
  std::string call(const Operation& operation);
  [[nodiscard]] std::optional<FileInfo> stat(const std::string& path);
  // The file's bytes have begun to come.
  [[nodiscard]] Exchange download(const std::string& path, std::uint64_t offset);
  // It is ready for the new file's bytes. The server may yet refuse the file.
  [[nodiscard]] Exchange upload(const std::string& path);
  // Throws the server's refusal, unless the answer has this status.
  void expect(Http& http, long status, bool moving_data) const;

  // Whether the server drops the options that make `create` and `rename` strict, as HttpFS does. It creates
  // missing parents, does not sync what it writes, and renames into a directory that has the new name.
  [[nodiscard]] bool is_gateway();
  // The parameters that give a new file or directory these permissions, less the umask.
  [[nodiscard]] std::string permission(std::uint32_t bits) const;

 private:
  [[nodiscard]] Exchange borrow();
  [[nodiscard]] Exchange ask(const Operation& operation);
  [[nodiscard]] Exchange ask(const std::string& origin, const Operation& operation);
  [[nodiscard]] Exchange follow(const Operation& operation, bool with_body);
  [[nodiscard]] Operation creation(const std::string& path) const;
  void require_kerberos(const std::string& origin);
  void identify(Request& request, bool add_user) const;

  const Cluster cluster_;
  std::atomic<std::size_t> active_ = 0;
  std::atomic<bool> demands_kerberos_ = false;
  std::mutex mutex_;
  std::optional<bool> is_gateway_;
  std::vector<std::unique_ptr<Http>> idle_;
};

// A path as a URL holds it.
[[nodiscard]] std::string encoded(const std::string& path);

}  // namespace outfall::webhdfs
