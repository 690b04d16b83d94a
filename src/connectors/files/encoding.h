#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "outfall/bytes.h"
#include "outfall/options.h"

struct UConverter;

namespace outfall::files {

// The name by which ICU knows an encoding. Refuses one that it lacks, or whose lines do not stand alone.
[[nodiscard]] std::string read_encoding(const Setting& given);

// Turns lines of one encoding into UTF-8.
class Transcoder {
 public:
  explicit Transcoder(const std::string& encoding);
  Transcoder(const Transcoder&) = delete;

  // False if some bytes are not valid in the encoding. What it appends then is not valid UTF-8 either.
  bool append(std::string_view line, Buffer& out);

 private:
  using Converter = std::unique_ptr<UConverter, void (*)(UConverter*)>;

  Converter from_;
  Converter to_;
  bool valid_ = true;
};

}  // namespace outfall::files
