#pragma once

#include "connectors/files/errand.h"
#include "connectors/files/file_reading.h"
#include "connectors/files/remover.h"
#include "connectors/files/task_link.h"

namespace outfall::files {

// Does one job, in steps that are each brief. It puts the job down when it ends.
class Visit {
 public:
  Visit(TaskLink& task, Remover& remover, Job job)
      : task_(task), options_(task.options), remover_(remover), job_(std::move(job)) {}
  Visit(const Visit&) = delete;

  // The step may go on in the errand, which must end or be cancelled before the next, or before destruction.
  void step(Errand& errand);
  // Leaves the rest of the file to another worker. No step may be going on.
  void give_up() {
    vouch();
    end(Rescan::later);
  }
  [[nodiscard]] const std::string& split() const { return job_.file.url; }
  // As `Spout::vouch`.
  void vouch();
  [[nodiscard]] bool ended() const { return ended_; }
  // What ended it, if the store could not be reached.
  [[nodiscard]] const std::optional<Error>& outage() const { return outage_; }
  // The bytes that it has loaded since the last call.
  [[nodiscard]] std::size_t take_cost() { return std::exchange(loaded_, 0); }

 private:
  void begin(Errand& errand);
  void after_inspection();
  void use_file();
  void review();
  void after_load();
  void after_fault(const Error& fault);
  [[noreturn]] void take_back(const Error& fault);
  void remove_once_committed();
  void count_bytes(std::uint64_t of_file);
  void end(Rescan rescan);

  TaskLink& task_;
  const Options& options_;
  Remover& remover_;
  Job job_;
  SplitPtr split_;
  Finding finding_ = Finding::ready;
  std::optional<FileReading> reading_;
  std::size_t loaded_ = 0;
  std::uint64_t bytes_counted_ = 0;
  bool on_trust_ = false;  // The reading's, which only its errand may touch while that is pending.
  bool ended_ = false;
  std::optional<Error> outage_;
};

}  // namespace outfall::files
