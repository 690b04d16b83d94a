#pragma once

#include <cctz/time_zone.h>

#include <optional>
#include <string>

#include "outfall/options.h"

namespace outfall {

// The sink's `time`: finds the time that picks a record's partition. Each task has its own copy.
class RecordTime {
 public:
  // `zone` is for times that have no offset.
  RecordTime(const Setting& setting, cctz::time_zone zone);

  // Null unless the time comes from a field.
  [[nodiscard]] const Field* field() const { return field_ ? &*field_ : nullptr; }

  // A Failure if the field holds no time.
  std::int64_t of(const Tuple& tuple, std::int64_t arrival_ms) {
    if (field_) return read(field_->of(tuple));
    return by_arrival_ || tuple.origin() == nullptr ? arrival_ms : tuple.origin()->time_ms;
  }

 private:
  enum class Format { any, iso, epoch_seconds, epoch_millis, pattern };

  std::int64_t read(const Value& value);
  [[nodiscard]] std::int64_t read_number(const Value& value) const;
  std::optional<std::int64_t> read_iso(std::string_view text);
  std::optional<std::int64_t> read_minute(std::string_view text);
  std::optional<std::int64_t> read_pattern(std::string_view text);
  [[noreturn]] void reject(const Value& value, std::string_view why) const;

  cctz::time_zone zone_;
  bool by_arrival_ = false;
  std::optional<Field> field_;
  Format format_ = Format::any;
  std::string pattern_;
  std::string expected_ = "ISO 8601";

  // The last text that was read, and its time: a pattern's whole text, or an ISO time's up to the minute.
  std::string known_text_;
  std::optional<std::int64_t> known_ms_;
  cctz::civil_minute known_minute_;
  std::optional<std::int64_t> known_ms_in_zone_;
};

}  // namespace outfall
