#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace outfall::storm {

// What `submit` tells its workers. It travels in the jar, since Storm shows and logs a topology's conf.
struct Job {
  std::string directory;  // Where `submit` ran.
  std::string file;       // The topology file, from there.
  std::map<std::string, std::vector<std::string>> flags;
  bool may_use_local_disk = false;

  [[nodiscard]] std::string encode() const;
  [[nodiscard]] static Job decode(std::string_view bytes);
};

// In a worker's own directory: the job, and the folder that stands for the root of the machine that
// submitted.
inline constexpr const char* job_file = "job";
inline constexpr const char* shipped_root = "files";

}  // namespace outfall::storm
