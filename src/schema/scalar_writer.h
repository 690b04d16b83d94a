#pragma once

#include <string>
#include <string_view>

#include "schema/row.h"
#include "schema/shape.h"

namespace outfall::schema {

// Thrown for a value that its column cannot hold. The path is filled in on the way out.
struct Misfit {
  std::string why;
  std::string path;
};

// Thrown when a record needs a change to a shape that others share.
struct NeedsWidening {};

// Appends single values to a row.
class ScalarWriter {
 public:
  Buffer* out = nullptr;
  Draft* draft = nullptr;  // Not null while shapes may be changed.

  [[gnu::always_inline]] void head(const Shape& shape, Tag tag) const {
    put_varint(shape.id << tag_bits | static_cast<unsigned>(tag), *out);
  }
  [[gnu::always_inline]] void bytes(std::string_view text, const Shape& shape) const {
    head(shape, Tag::text);
    put_varint(text.size(), *out);
    out->append(text);
  }
  void boolean(bool value, Shape& shape) const;
  // From its text, as JSON has it.
  void number(std::string_view text, Shape& shape) const;
  // A JSON string: UTF-8, which is no number or boolean whatever it looks like.
  void string(std::string_view text, Shape& shape);
  // Text with no type of its own, as a CSV cell is.
  void cell(std::string_view text, Shape& shape);

  // Call it before any change to a shape.
  void will_widen() const {
    if (draft == nullptr) throw NeedsWidening();
  }
  // A shape that has no kind gets this one.
  void infer(Shape& shape, Kind kind) const {
    if (shape.kind) [[likely]] {
      return;
    }
    will_widen();
    shape.become(kind);
  }
  [[noreturn]] static void refuse(std::string_view what, const Shape& shape, std::string_view advice = {});

 private:
  [[gnu::always_inline]] void integer(std::int64_t value, const Shape& shape) const {
    head(shape, Tag::integer);
    put_zigzag(value, *out);
  }
  template <class Number>
  void fixed_width(Number value, const Shape& shape, Tag tag) const {
    head(shape, tag);
    out->append({reinterpret_cast<const char*>(&value), sizeof value});
  }
  bool whole_number(std::string_view text, Shape& shape) const;
  bool parsed(std::string_view text, Shape& shape) const;

  Buffer scratch_;
};

}  // namespace outfall::schema
