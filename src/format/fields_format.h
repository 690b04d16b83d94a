#pragma once

#include <algorithm>
#include <vector>

#include "base/lanes.h"
#include "outfall/options.h"
#include "outfall/policies.h"
#include "schema/type.h"

namespace outfall {

// A format that writes the fields in its option `fields`, or else all that the stream has.
class FieldsFormat : public RecordFormat {
 public:
  explicit FieldsFormat(const Setting& options);

  [[nodiscard]] Reads reads() const override { return {{given_.begin(), given_.end()}, given_.empty()}; }

 protected:
  struct Column {
    std::size_t index;  // In the tuple.
    std::string label;
  };

  [[nodiscard]] std::vector<std::string> names_in(const Stream& stream) const;
  [[nodiscard]] bool takes_whole_record(const Stream& stream) const {
    return given_.empty() && std::ranges::count(stream.fields, whole_record_field) > 0;
  }
  // For formats whose readers go by position: a usage Error unless each record gets the same columns.
  void check_same_columns(std::span<const Stream* const> inputs) const;
  // For such formats: the columns of a table, which are strings unless the schema makes them numbers or
  // dates.
  [[nodiscard]] std::vector<schema::Type> cell_columns(const Stream& stream,
                                                       const schema::Type& schema) const;

  const std::vector<Column>& columns_of(const Stream& stream) {
    if (&stream != stream_) [[unlikely]] {
      columns_ = find_columns(stream);
      stream_ = &stream;
    }
    return columns_;
  }
  // Called when the stream changes. Each label is the field's name.
  [[nodiscard]] virtual std::vector<Column> find_columns(const Stream& stream) const;

  // The view lasts until the next call.
  std::string_view text_of(const Value& value) {
    if (value.has_text()) return value.text();
    digits_.resize(0);
    value.append_text(digits_);
    return digits_.view();
  }

 private:
  std::vector<std::string> given_;
  const Stream* stream_ = nullptr;
  std::vector<Column> columns_;
  Buffer digits_;
};

// A delimiter's text. For flags, which cannot easily hold them, `tab`, \t, \n and \r\n stand for those bytes.
[[nodiscard]] std::string delimiter_in(const Setting& setting);

// The line breaks and two more bytes, which call for escaping.
class SpecialBytes {
 public:
  SpecialBytes(char first, char second)
      : first_(Lanes{} + static_cast<signed char>(first)),
        second_(Lanes{} + static_cast<signed char>(second)) {}

  // Appends the text unless it holds one.
  [[nodiscard, gnu::always_inline]] bool append_if_plain(std::string_view text, Buffer& out) const {
    const auto is_special = [this](Lanes c) {
      return (c == '\n') | (c == '\r') | (c == first_) | (c == second_);
    };
    if (copy_finds(text, out.room(text.size()), is_special)) return false;
    out.resize(out.size() + text.size());
    return true;
  }

 private:
  Lanes first_;
  Lanes second_;
};

}  // namespace outfall
