#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "store/ftp/connection.h"

namespace outfall::ftp {

// The connections to one server: as many as were ever in use at once. Safe on any thread.
class Connections {
 public:
  struct GiveBack {
    Connections* owner = nullptr;
    void operator()(Connection* connection) const {
      std::unique_ptr<Connection> owned(connection);
      // Neither protocol has a sure way to end a transfer early.
      if (owned->busy()) return;
      const std::lock_guard lock(owner->mutex_);
      owner->idle_.push_back(std::move(owned));
    }
  };
  using Borrowed = std::unique_ptr<Connection, GiveBack>;

  Connections(ServerUrl url, RemoteOptions options) : server_(std::move(url), std::move(options)) {}

  [[nodiscard]] const Server& server() const { return server_; }

  // A connection on which the answer has begun.
  [[nodiscard]] Borrowed start(Request request) {
    Borrowed connection = borrow();
    connection->start(std::move(request));
    return connection;
  }

 private:
  Borrowed borrow() {
    const std::lock_guard lock(mutex_);
    std::erase_if(idle_, [](const auto& each) { return each->is_cut_off(); });
    if (idle_.empty()) idle_.push_back(std::make_unique<Connection>(server_));
    Borrowed connection(idle_.back().release(), {this});
    idle_.pop_back();
    return connection;
  }

  Server server_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace outfall::ftp
