#include "store/hdfs/client.h"

#include <thread>

#include "store/hdfs/block_writer.h"
#include "store/hdfs/transfer_login.h"

namespace outfall::hdfs {
namespace {

using namespace std::chrono_literals;

// Others may take a file whose lease is a minute old.
constexpr auto lease_period = 20s;

}  // namespace

std::string Client::url(std::string_view path) const {
  return fmt::format("hdfs://{}{}", settings_.authority, path);
}

net::Socket Client::connect(const Replica& replica, const std::string& token,
                            std::chrono::milliseconds timeout) {
  constexpr std::uint16_t lowest_unprivileged_port = 1024;
  for (bool first = true;; first = false) {
    const std::optional<net::Secret> key = namenode_.transfer_key();
    net::Socket socket("DataNode", replica.transfer, settings_.connect_timeout, timeout);
    if (!key) {
      // Only root can listen on a privileged port, which Hadoop takes as proof enough.
      if (settings_.kerberos && settings_.kerberos->transfer &&
          replica.transfer.port >= lowest_unprivileged_port)
        log_in_to_transfer(socket, secret_of_token(token), *settings_.kerberos->transfer);
      return socket;
    }
    try {
      log_in_to_transfer(socket, *key, net::privacy);
      return socket;
    } catch (const Error&) {
      // The DataNode may have been restarted, and know only newer keys.
      namenode_.forget_transfer_key();
      if (!first) throw;
    }
  }
}

std::shared_ptr<void> Client::hold_lease() {
  // Two threads, so that a stalled NameNode does not hold up the heartbeats. A heartbeat follows one whole
  // idle period, so the longest silence is half the DataNode's time-out.
  std::call_once(background_started_, [&] {
    repeat(lease_period, &Client::renew_lease);
    repeat(settings_.datanode_timeout / 4, &Client::send_heartbeats);
  });
  return lease_;
}

void Client::keep_alive(const std::shared_ptr<BlockWriter>& pipeline) {
  const std::lock_guard lock(mutex_);
  pipelines_.push_back(pipeline);
}

// The thread is never joined, so that nobody waits for a stalled server. It ends after the client does.
void Client::repeat(std::chrono::milliseconds period, void (Client::*task)()) {
  std::thread([weak = weak_from_this(), period, task] {
    while (true) {
      std::this_thread::sleep_for(period);
      const auto client = weak.lock();
      if (!client) return;
      (*client.*task)();
    }
  }).detach();
}

void Client::renew_lease() {
  if (lease_.use_count() == 1) return;
  try {
    namenode_.renew_lease();
  } catch (const Error&) {
    return;  // The next round tries again, and a writer whose lease is lost finds out for itself.
  }
}

std::vector<std::shared_ptr<BlockWriter>> Client::live_pipelines() {
  std::vector<std::shared_ptr<BlockWriter>> live;
  const std::lock_guard lock(mutex_);
  std::erase_if(pipelines_, [&](const auto& weak) {
    if (auto pipeline = weak.lock()) live.push_back(std::move(pipeline));
    return weak.expired();
  });
  return live;
}

void Client::send_heartbeats() {
  for (const auto& pipeline : live_pipelines()) pipeline->keep_alive();
}

void Client::collect_acks() {
  for (const auto& pipeline : live_pipelines()) pipeline->collect_acks();
}

}  // namespace outfall::hdfs
