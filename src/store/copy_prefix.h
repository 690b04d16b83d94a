#pragma once

#include <algorithm>

#include "base/fail.h"
#include "store/store.h"

namespace outfall {

// Makes the file `copy` from the first `length` bytes of another. `failed` if that is shorter.
inline void copy_prefix(Store& store, const std::string& path, std::uint64_t length,
                        const std::string& copy) {
  constexpr std::size_t piece_size = 1 << 20;
  const auto from = store.open(path, 0);
  const auto to = store.create(copy);
  Buffer piece;
  for (std::uint64_t copied = 0; copied < length; copied += piece.size()) {
    const std::size_t wanted = std::min<std::uint64_t>(piece_size, length - copied);
    piece.reserve(wanted);
    piece.resize(from->read(piece.data(), wanted));
    if (piece.empty())
      fail(Error::Kind::failed, "cannot cut {} back to {} bytes: it has only {}", path, length, copied);
    to->append(piece.view());
  }
  to->close();
}

}  // namespace outfall
