#pragma once

#include <deque>
#include <unordered_map>

#include "connectors/files/job.h"
#include "connectors/files/survey.h"
#include "connectors/files/uploads.h"

namespace outfall::files {

struct Plan {
  std::deque<Job> jobs;
  std::uint64_t unready = 0;
  std::uint64_t arriving = 0;  // Uploads and rotations that are worth waiting for.
};

// Decides what to do about each file, with what it remembers of earlier surveys and of faults.
class Planner {
 public:
  explicit Planner(const Options& options) : options_(options) {}

  // `asked` is from before the listing. Uses up the files.
  [[nodiscard]] Plan plan(ListedFiles& files, const KnownFiles& known, Clock::time_point asked);

  // It is left alone until it changes, or for some minutes.
  void note_fault(const Job& job);
  // Whether it was missing before, as the same listed file.
  bool note_missing(const ListedFile& file);
  void note_unfinished(const ListedFile& file) { uploads_.suspect(file); }

 private:
  struct Fault {
    FileInfo file;
    Stage goal;
    Clock::time_point retry_at;
  };

  void consider(ListedFile& file, const KnownFiles& known, Plan& plan, std::vector<Job>& doubts);
  [[nodiscard]] bool is_faulty(const Job& job) const;

  const Options& options_;
  bool first_ = true;
  Uploads uploads_;
  std::unordered_map<std::string, Clock::time_point> copies_;  // Since when each may be copying.
  std::unordered_map<std::string, Fault> faults_;
  std::unordered_map<std::string, FileInfo> missing_;
};

}  // namespace outfall::files
