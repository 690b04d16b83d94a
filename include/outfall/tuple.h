#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "outfall/bytes.h"

namespace outfall {

// One field of a tuple. Text is any bytes, and is a view: it lives as long as the tuple's block.
class Value {
 public:
  // This wide, a value has no padding, around which GCC would copy it in two pieces that overlap, and stall.
  enum class Type : std::uint32_t { null, boolean, integer, real, text, json };

  Value() = default;
  template <std::integral Integer>
  Value(Integer integer)
      : integer_(static_cast<std::int64_t>(integer)),
        type_(std::is_same_v<Integer, bool> ? Type::boolean : Type::integer) {}
  Value(double real) : real_(real), type_(Type::real) {}
  Value(std::string_view text)
      : text_(text.data()), size_(static_cast<std::uint32_t>(text.size())), type_(Type::text) {}
  Value(const char* text) : Value(std::string_view(text)) {}
  Value(const std::string& text) : Value(std::string_view(text)) {}
  // A list, a map, or a number with more digits than the other types hold, as valid JSON on one line.
  static Value json(std::string_view text) {
    Value value(text);
    value.type_ = Type::json;
    return value;
  }

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] bool is_null() const { return type_ == Type::null; }
  [[nodiscard]] bool has_text() const { return type_ >= Type::text; }
  // Each throws a Failure for a value of another type, except that JSON is also text, and that an integer, or
  // JSON that is a number, is also a real.
  [[nodiscard]] bool boolean() const { return expect(Type::boolean).integer_ != 0; }
  [[nodiscard]] std::int64_t integer() const { return expect(Type::integer).integer_; }
  [[nodiscard]] double real() const {
    return type_ == Type::integer ? static_cast<double>(integer_)
           : type_ == Type::real  ? real_
                                  : real_of_json();
  }
  [[nodiscard]] std::string_view text() const {
    return {(has_text() ? *this : expect(Type::text)).text_, size_};
  }

  // Of the same type and the same contents.
  bool operator==(const Value& other) const { return type_ == other.type_ && bytes() == other.bytes(); }
  // What tells it from other values of its type, for hashing.
  [[nodiscard]] std::string_view bytes() const {
    return has_text() ? text() : std::string_view(reinterpret_cast<const char*>(&integer_), sizeof integer_);
  }

  // As a person would write it: text as it is, and null as nothing.
  void append_text(Buffer& out) const;
  // A Failure for text that is not UTF-8, and for a real that is not finite.
  void append_json(Buffer& out) const;
  [[nodiscard]] std::string to_string() const;

 private:
  friend class Block;
  [[nodiscard]] const Value& expect(Type type) const {
    if (type_ != type) [[unlikely]] {
      refuse(type);
    }
    return *this;
  }
  [[nodiscard]] double real_of_json() const;
  [[noreturn]] void refuse(Type wanted) const;

  union {
    std::int64_t integer_ = 0;
    double real_;
    const char* text_;
  };
  std::uint32_t size_ = 0;
  Type type_ = Type::null;
};

// In a stream whose records name their own fields, as JSON's do, this field holds the whole record as a
// JSON object if a later bolt reads all of it. The other fields are then those that are asked for by name.
inline constexpr std::string_view whole_record_field = "__record";

// Beside that field, a source that knows them may give these two. The first is a name for the kind of record,
// such as its table, then a line break, then the whole record's type: "struct<id:long,price:decimal(9,2)>".
inline constexpr std::string_view record_type_field = "__type";
// The second is text that is the same for all records about one thing, such as a row's primary key.
inline constexpr std::string_view record_key_field = "__key";

// A named output of a component, and the fields of its tuples.
struct Stream {
  std::string name = "default";
  std::vector<std::string> fields;
  bool raw = false;       // Its field `value` is a source record that has not been parsed.
  bool direct = false;    // The sender picks the task: each row ends with one more value, that task's index.
  std::string component;  // Filled in by the engine.
  bool cells = false;     // Its records were text, as CSV is, so a string in one may stand for a number.

  // A usage Error if it lacks the field.
  [[nodiscard]] std::size_t index_of(std::string_view field) const;
};

// Where ticks come from. Their one field is the period, in milliseconds.
[[nodiscard]] const Stream& tick_stream();

class Block;
class Split;

// The source record that a tuple stems from: what a dead letter needs, and the time that partitions use.
struct Origin {
  const Split* split;
  std::int64_t position;
  std::int64_t time_ms;
  std::string_view bytes;
  const Block* block = nullptr;  // The one that keeps it. A spout's has the record's other fields.
};

// A view of one row of a block.
class Tuple {
 public:
  Tuple(const Stream& stream, const Value* values, const Origin* origin)
      : stream_(&stream), values_(values), origin_(origin) {}

  [[nodiscard]] const Stream& stream() const { return *stream_; }
  [[nodiscard]] const Value& operator[](std::size_t field) const { return values_[field]; }
  // A usage Error if its stream lacks the field.
  [[nodiscard]] const Value& operator[](std::string_view field) const {
    return values_[stream_->index_of(field)];
  }
  [[nodiscard]] std::size_t size() const { return stream_->fields.size(); }
  [[nodiscard]] std::span<const Value> values() const { return {values_, size()}; }
  [[nodiscard]] bool is_tick() const { return stream_->name == "__tick"; }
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
    Value* row = add_row(origin);
    std::uninitialized_default_construct_n(row, width_);
    return row;
  }
  // Adds a tuple with these values, of which there may be fewer than fields. Short text is always copied;
  // longer text is copied only with `copy_all`. Returns whether the tuple points into others' memory.
  bool add_copy(const Origin* origin, std::span<const Value> values, bool copy_all) {
    constexpr std::size_t short_text = 32;
    Value* row = add_row(origin);
    bool borrows = origin != nullptr;
    for (const Value& value : values) {
      // Member by member: a value that was just built in parts is slow to load as a whole.
      Value& copy = *new (row++) Value();
      copy.integer_ = value.integer_;
      copy.size_ = value.size_;
      copy.type_ = value.type_;
      if (!value.has_text()) continue;
      if (copy_all || value.size_ <= short_text) {
        copy.text_ = keep(std::string_view(value.text_, value.size_)).data();
      } else {
        borrows = true;
      }
    }
    std::uninitialized_default_construct_n(row, width_ - values.size());
    return borrows;
  }
  // The last value of the tuple added last. On a direct stream it is the index of the task that gets it.
  Value& last_value() { return reinterpret_cast<Value*>(values_.data() + values_.size())[-1]; }
  // Takes back the tuples after the first `rows`.
  void truncate(std::size_t rows) {
    origins_.resize(rows);
    values_.resize(rows * width_ * sizeof(Value));
  }
  // These copy into the arena.
  std::string_view keep(std::string_view bytes) {
    char* copy = allocate(bytes.size());
    bytes.copy(copy, bytes.size());
    return {copy, bytes.size()};
  }
  const Origin* keep(const Origin& origin) {
    return new (allocate(sizeof(Origin)))
        Origin{origin.split, origin.position, origin.time_ms, origin.bytes, this};
  }
  // Keeps alive something that this block's values or origins point into.
  template <class T>
  void hold(const std::shared_ptr<T>& owner) {
    if (held_.empty() || held_.back().get() != owner.get()) held_.push_back(owner);
  }

 private:
  static constexpr std::size_t full_rows = 1024;
  static constexpr std::size_t full_bytes = 192 << 10;

  Value* add_row(const Origin* origin) {
    origins_.push_back(origin);
    const std::size_t bytes = width_ * sizeof(Value);
    auto* row = reinterpret_cast<Value*>(values_.room(bytes));
    values_.resize(values_.size() + bytes);
    return row;
  }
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
