#pragma once

#include <memory>
#include <vector>

#include "base/pool.h"
#include "format/container.h"
#include "sink/staged_file.h"

namespace outfall {

// What the container files of one task share.
struct ContainerWork {
  const ContainerFormat* format = nullptr;  // Null for a format that is no container.
  std::size_t group_memory = 0;             // Of each encoder.
  int group_threads = 1;
  // Encodes groups. So hundreds of files can be closed at once within the memory, and the allocator, which
  // keeps what each thread has freed, keeps it only once.
  Pool encoding{1};
};

// A file of a container format on its way into a staged file. Until it begins, its schema is open and its
// chunks are spilled as they are. Its calls come one at a time, but for `begin` and `blocks`.
class ContainerFile {
 public:
  struct Sizes {
    std::uint64_t raw = 0;
    std::uint64_t stored = 0;
  };

  static constexpr std::size_t write_size = 1 << 20;

  ContainerFile(ContainerWork& work, StagedFile& file) : work_(work), file_(file) {}

  void spill(std::string_view chunk, const std::shared_ptr<Spill>& spill);
  // Before the calls below. It only makes the encoder, and may overlap with `spill`.
  void begin(const FileStart& start);
  // Null unless chunks can be encoded side by side, in which case `write` takes the result.
  [[nodiscard]] const BlockEncoder* blocks() const { return blocks_.get(); }

  // Writes the header and all that was spilled.
  void catch_up();
  void write(std::string_view bytes, std::size_t raw_size);
  // Makes its sizes cover all that it has been given.
  void flush();
  // Ends its encoding, and leaves less than `write_size` for `send`.
  void finish();
  void send();
  [[nodiscard]] Sizes sizes() const { return written_; }

 private:
  void gather(std::string_view bytes);

  ContainerWork& work_;
  StagedFile& file_;
  std::vector<std::pair<std::shared_ptr<Spill>, Spill::Extent>> spilled_;
  Buffer gathered_;
  std::unique_ptr<BlockEncoder> blocks_;
  std::unique_ptr<GroupEncoder> groups_;
  Sizes given_;
  Sizes written_;
};

}  // namespace outfall
