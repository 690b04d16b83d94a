#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>

#include "base/budget.h"
#include "base/pool.h"
#include "sink/staged_file.h"

namespace outfall {

// The work that one task has under way on the sink's threads.
class Backlog {
 public:
  Backlog(Pool& compressing, Pool& writing, std::size_t memory)
      : compressing(compressing), writing(writing), budget(memory) {}
  // Drops what has not started, and waits for the rest.
  ~Backlog();

  void post(Pool& pool, std::function<void()> job);
  // Waits while the budget is spent. Throws the first failure of any file.
  void wait_for_room();
  void fail(std::exception_ptr error);
  // Null while all is well.
  [[nodiscard]] std::exception_ptr failure();

  Pool& compressing;
  Pool& writing;
  Budget budget;

 private:
  std::mutex mutex_;
  std::condition_variable finished_;
  std::size_t jobs_ = 0;
  std::exception_ptr error_;
};

// Takes a file's steps from its task without waiting: compresses its chunks in parallel, and does the
// steps in order on a writing thread.
class FilePipeline : public std::enable_shared_from_this<FilePipeline> {
 public:
  using Outputs = std::shared_future<std::vector<Output>>;
  // Of the chunks that have been compressed.
  struct Sizes {
    std::uint64_t raw = 0;
    std::uint64_t stored = 0;
  };

  FilePipeline(Backlog& backlog, StagingArea& area, std::string name)
      : backlog_(backlog), codec_(area.codec), file_(area, std::move(name)) {}

  void connect(bool visible);
  void write(Buffer raw, std::shared_ptr<Spill> spill);
  // Makes all before it readable. If the store is behind, one call to it serves several of these.
  void show(bool to_disk);
  [[nodiscard]] Outputs sync(std::uint64_t records);
  [[nodiscard]] Outputs close(std::uint64_t records);

  [[nodiscard]] Sizes sizes();
  // Waits until that many raw bytes have been compressed.
  [[nodiscard]] Sizes sizes_after(std::uint64_t raw);

 private:
  struct Step {
    std::function<std::vector<Output>(Step&)> action;
    Buffer bytes;
    Budget::Charge charge;
    bool ready = true;
    bool shows = false;
    std::optional<std::promise<std::vector<Output>>> result;
  };

  Step& push(Step step);
  Outputs push_with_result(std::function<std::vector<Output>(Step&)> action);
  void compress(Step& step);
  void start_writing();
  void write_ready_steps();
  void perform(Step& step);

  Backlog& backlog_;
  const Codec* codec_;
  StagedFile file_;
  std::mutex mutex_;
  std::condition_variable compressed_;
  std::deque<Step> steps_;  // A deque, so that a step stays in place while it is compressed.
  Sizes sizes_;
  bool writing_ = false;
};

}  // namespace outfall
