#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "outfall/bytes.h"

namespace outfall::mysql {

// Turns text into UTF-8. The server's tables differ from every library's, so it is asked about each
// character, once.
class Charset {
 public:
  // The UTF-8 of each of a few characters.
  using Ask = std::function<std::vector<std::string>(const std::vector<std::string_view>& characters)>;

  Charset(std::string name, Ask ask);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_binary() const { return name_ == "binary"; }
  // Lasts until the next call.
  [[nodiscard]] std::string_view to_utf8(std::string_view text) { return is_utf8_ ? text : convert(text); }

 private:
  enum class Layout { single, ucs2, utf16, utf16le, utf32, double_byte, shift_jis, euc_jp, gb18030 };

  std::string_view convert(std::string_view text);
  [[nodiscard]] std::string_view first_character(std::string_view text) const;
  void learn(std::string_view text);

  std::string name_;
  Ask ask_;
  bool is_utf8_;
  bool extends_ascii_ = false;
  Layout layout_ = Layout::single;
  std::unordered_map<std::string, std::string> known_;
  Buffer converted_;
};

struct Collation {
  std::string name;
  Charset* charset = nullptr;
};

}  // namespace outfall::mysql
