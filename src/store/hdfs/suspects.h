#pragma once

#include <chrono>
#include <mutex>
#include <vector>

#include "store/hdfs/block.h"

namespace outfall::hdfs {

// DataNodes that failed within the last minute: the NameNode takes far longer to notice. Safe on any number
// of threads.
class Suspects {
 public:
  void add(const Replica& replica);
  [[nodiscard]] std::vector<Replica> all();
  void put_last(std::vector<Replica>& replicas);
  void clear();

 private:
  struct Suspect {
    Replica replica;
    std::chrono::steady_clock::time_point until;
  };

  std::mutex mutex_;
  std::vector<Suspect> suspects_;
};

}  // namespace outfall::hdfs
