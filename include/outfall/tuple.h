#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "outfall/bytes.h"

namespace outfall {

// One field of a tuple. Text is any bytes, and is a view: it lives as long as the tuple's block.
class Value {
 public:
  enum class Type : std::uint8_t { null, integer, text };

  Value() = default;
  explicit Value(std::int64_t integer) : integer_(integer), type_(Type::integer) {}
  explicit Value(std::string_view text)
      : text_(text.data()), size_(static_cast<std::uint32_t>(text.size())), type_(Type::text) {}

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] bool is_null() const { return type_ == Type::null; }
  // Each is for its own type only.
  [[nodiscard]] std::int64_t integer() const { return integer_; }
  [[nodiscard]] std::string_view text() const { return {text_, size_}; }

 private:
  union {
    std::int64_t integer_ = 0;
    const char* text_;
  };
  std::uint32_t size_ = 0;
  Type type_ = Type::null;
};

// A named output of a component, and the fields of its tuples.
struct Stream {
  std::string name = "default";
  std::vector<std::string> fields;

  // A usage Error if it lacks the field.
  [[nodiscard]] std::size_t index_of(std::string_view field) const;
};

class Split;

// The source record that a tuple stems from: what a dead letter needs, and the time that partitions use.
struct Origin {
  const Split* split;
  std::int64_t position;
  std::int64_t time_ms;
  std::string_view bytes;
};

// A view of one row of a block.
class Tuple {
 public:
  Tuple(const Stream& stream, const Value* values, const Origin* origin)
      : stream_(&stream), values_(values), origin_(origin) {}

  [[nodiscard]] const Stream& stream() const { return *stream_; }
  [[nodiscard]] const Value& operator[](std::size_t field) const { return values_[field]; }
  // Null for a tuple that stems from no single record.
  [[nodiscard]] const Origin* origin() const { return origin_; }

 private:
  const Stream* stream_;
  const Value* values_;
  const Origin* origin_;
};

// Reads a field by name at the cost of an index. Each task keeps its own.
class Field {
 public:
  explicit Field(std::string name) : name_(std::move(name)) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  const Value& of(const Tuple& tuple) {
    if (&tuple.stream() != stream_) [[unlikely]] {
      index_ = tuple.stream().index_of(name_);
      stream_ = &tuple.stream();
    }
    return tuple[index_];
  }

 private:
  std::string name_;
  const Stream* stream_ = nullptr;
  std::size_t index_ = 0;
};

// Many tuples of one stream, with their bytes in one arena: the unit of queueing and routing.
// One task fills it; once sent it is read-only, and shared.
class Block : public std::enable_shared_from_this<Block> {
 public:
  // `rows_expected` only saves reallocations.
  explicit Block(const Stream& stream, std::size_t rows_expected = 0);

  [[nodiscard]] const Stream& stream() const { return *stream_; }
  [[nodiscard]] std::size_t size() const { return origins_.size(); }
  [[nodiscard]] bool empty() const { return origins_.empty(); }
  [[nodiscard]] Tuple operator[](std::size_t row) const {
    return {*stream_, reinterpret_cast<const Value*>(values_.view().data()) + row * width_, origins_[row]};
  }
  // Large enough to send: more would fall out of the processor's cache before it is read.
  [[nodiscard]] bool full() const { return size() >= full_rows || arena_bytes_ > full_bytes; }
  // The memory that it owns.
  [[nodiscard]] std::size_t footprint() const;

  // Adds a tuple of nulls. Its values can be set until the next `add`.
  Value* add(const Origin* origin) {
    origins_.push_back(origin);
    const std::size_t bytes = width_ * sizeof(Value);
    auto* row = reinterpret_cast<Value*>(values_.room(bytes));
    values_.resize(values_.size() + bytes);
    std::uninitialized_default_construct_n(row, width_);
    return row;
  }
  // Copies into the arena.
  std::string_view keep(std::string_view bytes) {
    char* copy = allocate(bytes.size());
    bytes.copy(copy, bytes.size());
    return {copy, bytes.size()};
  }
  const Origin* keep(const Origin& origin) { return new (allocate(sizeof(Origin))) Origin(origin); }
  // Keeps alive something that this block's values or origins point into.
  template <class T>
  void hold(const std::shared_ptr<T>& owner) {
    if (held_.empty() || held_.back().get() != owner.get()) held_.push_back(owner);
  }

 private:
  static constexpr std::size_t full_rows = 1024;
  static constexpr std::size_t full_bytes = 192 << 10;

  char* allocate(std::size_t size) {
    size = (size + alignof(Origin) - 1) & ~(alignof(Origin) - 1);
    if (size > free_bytes_) [[unlikely]] {
      grow(size);
    }
    free_bytes_ -= size;
    free_ += size;
    return free_ - size;
  }
  void grow(std::size_t size);

  const Stream* stream_;
  std::size_t width_;
  Buffer values_;  // Row after row. Growing a vector by a row would cost a call.
  std::vector<const Origin*> origins_;
  std::vector<std::unique_ptr<char[]>> arena_;
  std::size_t arena_bytes_ = 0;
  char* free_ = nullptr;
  std::size_t free_bytes_ = 0;
  std::vector<std::shared_ptr<const void>> held_;
};

}  // namespace outfall
