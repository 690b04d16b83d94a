#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

namespace outfall {

// Growable bytes that, unlike std::string, can be written into without being zeroed first.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    data_ = std::move(other.data_);
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, 0);
    return *this;
  }

  [[nodiscard]] char* data() { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::string_view view() const { return {data_.get(), size_}; }

  // Room for `count` more bytes at the end; `resize` then keeps those that were written.
  [[gnu::always_inline]] char* room(std::size_t count) {
    if (size_ + count > capacity_) grow(count);
    return data_.get() + size_;
  }
  // `size` is at most the capacity.
  void resize(std::size_t size) { size_ = size; }

  [[gnu::always_inline]] void append(std::string_view bytes) {
    std::copy_n(bytes.data(), bytes.size(), room(bytes.size()));
    size_ += bytes.size();
  }
  void push_back(char byte) {
    *room(1) = byte;
    ++size_;
  }

  void reserve(std::size_t capacity) {
    if (capacity <= capacity_) return;
    auto larger = std::make_unique_for_overwrite<char[]>(capacity);
    std::copy_n(data_.get(), size_, larger.get());
    data_ = std::move(larger);
    capacity_ = capacity;
  }

 private:
  // Apart, so that `room` and its callers are small enough to be inlined.
  [[gnu::noinline]] void grow(std::size_t count) { reserve(std::max(size_ + count, 2 * capacity_)); }

  std::unique_ptr<char[]> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

// A stream of bytes, used by one thread at a time.
class Reader {
 public:
  virtual ~Reader() = default;
  // Fills up to `size` bytes and says how many; zero only at the end.
  virtual std::size_t read(char* into, std::size_t size) = 0;
};

}  // namespace outfall
