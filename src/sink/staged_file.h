#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "base/spill.h"
#include "outfall/codec.h"
#include "sink/destination.h"

namespace outfall {

// Where one task's files go. Safe on any thread.
class StagingArea {
 public:
  // `codec` is null for none.
  StagingArea(const FileDestination& destination, RunScope& run, std::string sink, const Codec* codec)
      : destination(destination), run(run), sink(std::move(sink)), codec(codec) {}

  // Makes the run's staging directory the first time, and never again.
  [[nodiscard]] std::unique_ptr<FileWriter> create(const std::string& staged);

  const FileDestination& destination;
  RunScope& run;
  const std::string sink;
  const Codec* const codec;

 private:
  std::mutex mutex_;
  bool made_ = false;
};

// One output file on its way into the store. Its calls wait for the store, and come one at a time. After
// an error, destroy it.
class StagedFile {
 public:
  StagedFile(StagingArea& area, std::string name);

  // Creates it in the store, with what was spilled so far; with `visible`, under its final name.
  void connect(bool visible);
  // Appends a compressed chunk, to `spill` if that is not null. That is only for a file not yet connected.
  void write(Buffer chunk, const std::shared_ptr<Spill>& spill);
  void flush() { writer_->flush(); }
  // These make it durable, and say so for the commit.
  [[nodiscard]] Output sync(std::uint64_t records);
  [[nodiscard]] std::vector<Output> close(std::uint64_t records);

 private:
  void account(std::string_view bytes);
  void confirm_staged() const;

  StagingArea& area_;
  Output output_;
  std::unique_ptr<FileWriter> writer_;
  std::uint64_t synced_length_ = 0;
  std::vector<std::pair<std::shared_ptr<Spill>, Spill::Extent>> spilled_;
  Buffer index_;
};

}  // namespace outfall
