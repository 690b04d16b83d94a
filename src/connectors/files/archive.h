#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "outfall/bytes.h"

struct archive;

namespace outfall::files {

// The members of a tar or zip archive, one after another. It reads as the member in hand. A damaged or
// cut-off archive is an Error, at the latest from the last `next`.
class Archive final : public Reader {
 public:
  // Zero only at the end. A tar archive asks for its bytes in order.
  using ReadAt = std::function<std::size_t(std::uint64_t offset, char* into, std::size_t size)>;

  struct Member {
    std::string name;
    bool is_file = false;  // And not a folder or a link.
  };

  // A zip archive has its table of contents at its end, so it needs `zip_size`. Without that it is tar.
  Archive(ReadAt read_at, std::optional<std::uint64_t> zip_size);
  Archive(const Archive&) = delete;

  std::optional<Member> next();
  std::size_t read(char* into, std::size_t size) override;

 private:
  [[noreturn]] void throw_error() const;

  ReadAt read_at_;
  std::optional<std::uint64_t> zip_size_;
  std::uint64_t offset_ = 0;
  bool input_ended_ = false;
  Buffer input_;
  std::exception_ptr input_error_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;  // Null for a zip archive with no member.

  // Of the member in hand.
  bool encrypted_ = false;
  bool has_dictionary_ = false;
  bool is_empty_ = false;
  std::uint64_t delivered_ = 0;
};

}  // namespace outfall::files
