#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "store/hdfs/namenode.h"
#include "store/hdfs/settings.h"
#include "store/hdfs/suspects.h"
#include "store/not_ready.h"

namespace outfall::hdfs {

class BlockWriter;

// What a store shares with its open files, which may outlive it. Safe on any number of threads.
class Client : public std::enable_shared_from_this<Client> {
 public:
  explicit Client(Settings settings) : settings_(std::move(settings)), namenode_(settings_) {}

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] NameNode& namenode() { return namenode_; }
  [[nodiscard]] std::string url(std::string_view path) const;

  // Runs `step`, and turns an Error's cause into "cannot ACTION URL: cause".
  template <class Step>
  auto attempt(std::string_view action, std::string_view path, Step&& step) const {
    try {
      return step();
    } catch (const Error& error) {
      const std::string message = fmt::format("cannot {} {}: {}", action, url(path), error.what());
      if (dynamic_cast<const NotReady*>(&error) != nullptr) throw NotReady(message);
      throw Error(error.kind(), message);
    }
  }

  // A connection to a DataNode's transfer port, logged in as the cluster demands.
  [[nodiscard]] net::Socket connect(const Replica& replica, const std::string& token,
                                    std::chrono::milliseconds timeout);

  // Our lease is renewed for as long as anyone holds what this returns.
  [[nodiscard]] std::shared_ptr<void> hold_lease();
  // Sends heartbeats down the pipeline whenever it is idle, for as long as it lives.
  void keep_alive(const std::shared_ptr<BlockWriter>& pipeline);
  // Has each pipeline that is not in use take in its acks, and so let go of what it keeps for sending again.
  void collect_acks();

  // New blocks avoid the first, and readers try the second last.
  [[nodiscard]] Suspects& failed_writes() { return failed_writes_; }
  [[nodiscard]] Suspects& failed_reads() { return failed_reads_; }

 private:
  void repeat(std::chrono::milliseconds period, void (Client::*task)());
  void renew_lease();
  void send_heartbeats();
  [[nodiscard]] std::vector<std::shared_ptr<BlockWriter>> live_pipelines();

  const Settings settings_;
  NameNode namenode_;
  std::once_flag background_started_;
  const std::shared_ptr<void> lease_ = std::make_shared<char>();
  std::mutex mutex_;
  std::vector<std::weak_ptr<BlockWriter>> pipelines_;
  Suspects failed_writes_;
  Suspects failed_reads_;
};

}  // namespace outfall::hdfs
