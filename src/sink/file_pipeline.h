#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>

#include "base/activity.h"
#include "base/budget.h"
#include "base/pool.h"
#include "sink/container_file.h"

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
  Activity* const activity_ = Activity::current();
  std::mutex mutex_;
  std::condition_variable finished_;
  std::size_t jobs_ = 0;
  std::exception_ptr error_;
};

// Takes a file's steps from its task without waiting: compresses its chunks in parallel, and does the
// steps in order on a writing thread, or on the one that encodes groups.
class FilePipeline : public std::enable_shared_from_this<FilePipeline> {
 public:
  using Outputs = std::shared_future<std::vector<Output>>;
  using Sizes = ContainerFile::Sizes;

  FilePipeline(Backlog& backlog, StagingArea& area, ContainerWork& work, std::string name);

  void connect(bool visible);
  // For a container: fixes its schema. Until then its chunks must be spilled.
  void begin(const FileStart& start);
  // For a container of groups, in place of `begin`, when these are its last chunks.
  void write_whole(const FileStart& start, std::vector<Buffer> chunks);
  void write(Buffer raw, std::shared_ptr<Spill> spill);
  // Makes all before it readable. If the store is behind, one call to it serves several of these.
  void show(bool to_disk);
  [[nodiscard]] Outputs sync(std::uint64_t records);
  [[nodiscard]] Outputs close(std::uint64_t records);

  // Of the chunks that have been compressed.
  [[nodiscard]] Sizes sizes();
  // Waits until all of the chunks, which have that many raw bytes, have been compressed.
  [[nodiscard]] Sizes sizes_after(std::uint64_t raw);

 private:
  struct Step {
    std::function<std::vector<Output>(Step&)> action;
    Buffer bytes;
    std::vector<Buffer> chunks;
    std::size_t reserved = 0;  // Memory that it stands for beside those.
    Pool* pool = nullptr;      // If not the writing threads.
    Budget::Charge charge;
    bool ready = true;
    bool shows = false;
    std::optional<std::promise<std::vector<Output>>> result;
  };

  Step& push(Step step);
  Outputs push_with_result(Step step);
  void write_to_container(Buffer raw, std::shared_ptr<Spill> spill);
  void compress(Step& step);
  void start_writing();
  void write_ready_steps(Pool* pool);
  void perform(Step& step);

  Backlog& backlog_;
  const Codec* codec_;
  Pool* const encoding_;  // Null unless it is a container of groups.
  StagedFile file_;
  std::optional<ContainerFile> container_;
  std::mutex mutex_;
  std::condition_variable compressed_;
  std::deque<Step> steps_;  // A deque, so that a step stays in place while it is compressed.
  Sizes sizes_;
  bool writing_ = false;
};

}  // namespace outfall
