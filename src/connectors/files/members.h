#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "connectors/files/stored_file.h"

namespace outfall::files {

// The plain files that a stored file stands for: itself, what it decompresses to, or an archive's members.
// It reads as the one in hand.
class Members : public Reader {
 public:
  // Goes to the first or the next, once the one in hand is read to its end. False if there is none.
  virtual bool next() = 0;
  // What it adds to the stored file's name: "!/day/a.csv" for a member, and otherwise nothing.
  [[nodiscard]] virtual const std::string& suffix() const = 0;
};

enum class Packing : std::uint8_t { none, compressed, archive };

// By its extensions.
[[nodiscard]] Packing packing_of(const Options& options, std::string_view name);

// Only a plain file can start at an offset. `stored` must outlive the result.
[[nodiscard]] std::unique_ptr<Members> unpack(const Options& options, StoredFile& stored, std::string name,
                                              std::uint64_t offset);

}  // namespace outfall::files
