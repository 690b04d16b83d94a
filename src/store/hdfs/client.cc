#include "store/hdfs/client.h"

#include <thread>

namespace outfall::hdfs {
namespace {

using namespace std::chrono_literals;

// Others may take a file whose lease is a minute old.
constexpr auto lease_period = 20s;
constexpr auto exclusion_time = 1min;

}  // namespace

std::string Client::url(std::string_view path) const {
  return fmt::format("hdfs://{}{}", settings_.authority, path);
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

void Client::exclude(const Replica& replica) {
  const std::lock_guard lock(mutex_);
  exclusions_.push_back({replica, std::chrono::steady_clock::now() + exclusion_time});
}

std::vector<Replica> Client::excluded() {
  const std::lock_guard lock(mutex_);
  std::erase_if(exclusions_, [](const auto& each) { return each.until < std::chrono::steady_clock::now(); });
  std::vector<Replica> replicas;
  replicas.reserve(exclusions_.size());
  for (const Exclusion& exclusion : exclusions_) replicas.push_back(exclusion.replica);
  return replicas;
}

void Client::forget_exclusions() {
  const std::lock_guard lock(mutex_);
  exclusions_.clear();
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

void Client::send_heartbeats() {
  std::unique_lock lock(mutex_);
  std::erase_if(pipelines_, [](const auto& pipeline) { return pipeline.expired(); });
  const auto pipelines = pipelines_;
  lock.unlock();
  for (const auto& weak : pipelines) {
    if (const auto pipeline = weak.lock()) pipeline->keep_alive();
  }
}

}  // namespace outfall::hdfs
