#pragma once

#include <set>
#include <string>

#include "storm/job.h"
#include "storm/nimbus.h"

// The jar that Storm copies to its supervisors, and the directory that a worker makes of it.
namespace outfall::storm {

inline constexpr const char* start_script = "start.sh";
// The command of ours that it runs.
inline constexpr const char* worker_command = "storm-worker";

// This program, the libraries and modules that it has loaded so far, the job, its topology and `files`.
class Jar {
 public:
  // A file that cannot be read, or too much, is a usage Error.
  Jar(const Job& job, const std::string& topology_text, std::set<std::string> files);

  // In pieces that Nimbus takes.
  void write(const Output& out) const;

 private:
  std::set<std::string> files_;
  std::string tar_;
};

// On a worker, before any thread starts: has the shipped libraries serve this process and not its children,
// and moves to the copy of the job's directory. `root` is then the absolute path of `shipped_root`.
[[nodiscard]] Job settle_in(std::string& root);

}  // namespace outfall::storm
