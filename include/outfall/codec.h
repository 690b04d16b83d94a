#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "outfall/bytes.h"

namespace outfall {

// A compressed file is header(), any number of chunks, then trailer(). Chunks stand alone, so that they
// are compressed in parallel, and a file with no trailer is whole after each one.
// Every method is safe on any number of threads at once.
class Codec {
 public:
  virtual ~Codec() = default;

  [[nodiscard]] virtual std::string header() const { return {}; }
  [[nodiscard]] virtual std::string trailer() const { return {}; }
  // Appends one chunk to `out`. `raw` has any size but zero.
  virtual void compress(std::string_view raw, Buffer& out) const = 0;
  // The raw size past which a larger chunk gains little.
  [[nodiscard]] virtual std::size_t chunk_size() const = 0;

  // For a codec whose files have an index beside them: what its name adds to the file's.
  [[nodiscard]] virtual std::string index_suffix() const { return {}; }
  // Appends the index entries of a chunk that starts at `offset` in its file.
  virtual void index(std::string_view /*chunk*/, std::uint64_t /*offset*/, Buffer& /*out*/) const {}

  // Reads a whole file, whoever wrote it. A damaged or cut-off file is an Error, never a short result.
  [[nodiscard]] virtual std::unique_ptr<Reader> decompress(std::unique_ptr<Reader> file) const = 0;
};

struct CodecType {
  std::string name;
  std::string extension;  // With its dot.
  // No level means the codec's default. A level that it lacks is a usage Error.
  std::function<std::shared_ptr<const Codec>(std::optional<int> level)> make;
};

}  // namespace outfall
