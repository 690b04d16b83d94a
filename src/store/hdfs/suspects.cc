#include "store/hdfs/suspects.h"

#include <algorithm>

namespace outfall::hdfs {

void Suspects::add(const Replica& replica) {
  const std::lock_guard lock(mutex_);
  suspects_.push_back({replica, std::chrono::steady_clock::now() + std::chrono::minutes(1)});
}

std::vector<Replica> Suspects::all() {
  const std::lock_guard lock(mutex_);
  std::erase_if(suspects_, [](const Suspect& each) { return each.until < std::chrono::steady_clock::now(); });
  std::vector<Replica> replicas;
  replicas.reserve(suspects_.size());
  for (const Suspect& suspect : suspects_) replicas.push_back(suspect.replica);
  return replicas;
}

void Suspects::put_last(std::vector<Replica>& replicas) {
  const std::vector<Replica> suspects = all();
  std::ranges::stable_partition(replicas, [&](const Replica& each) {
    return std::ranges::count(suspects, each.name, &Replica::name) == 0;
  });
}

void Suspects::clear() {
  const std::lock_guard lock(mutex_);
  suspects_.clear();
}

}  // namespace outfall::hdfs
