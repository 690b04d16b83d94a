#include "connectors/mysql/charset.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace outfall::mysql {
namespace {

constexpr std::size_t most_asked = 256;

std::size_t ascii_prefix(std::string_view text) {
  return std::ranges::find_if(text, [](unsigned char c) { return c >= 0x80; }) - text.begin();
}

}  // namespace

Charset::Charset(std::string name, Ask ask)
    : name_(std::move(name)), ask_(std::move(ask)), is_utf8_(name_.starts_with("utf8") || is_binary()) {
  if (is_utf8_) return;
  static const std::map<std::string, Layout> layouts{
      {"ucs2", Layout::ucs2},          {"utf16", Layout::utf16},       {"utf16le", Layout::utf16le},
      {"utf32", Layout::utf32},        {"big5", Layout::double_byte},  {"gbk", Layout::double_byte},
      {"gb2312", Layout::double_byte}, {"euckr", Layout::double_byte}, {"sjis", Layout::shift_jis},
      {"cp932", Layout::shift_jis},    {"ujis", Layout::euc_jp},       {"eucjpms", Layout::euc_jp},
      {"gb18030", Layout::gb18030}};
  if (const auto found = layouts.find(name_); found != layouts.end()) layout_ = found->second;
  std::string ascii(0x80, 0);
  std::iota(ascii.begin(), ascii.end(), 0);
  extends_ascii_ = first_character(ascii).size() == 1 && convert(ascii) == ascii;
}

std::string_view Charset::first_character(std::string_view text) const {
  const unsigned char first = text[0];
  const unsigned char second = text.size() > 1 ? text[1] : 0;
  switch (layout_) {
    case Layout::single:
      break;
    case Layout::ucs2:
      return text.substr(0, 2);
    case Layout::utf16:
    case Layout::utf16le:
      return text.substr(0, ((layout_ == Layout::utf16 ? first : second) & 0xfc) == 0xd8 ? 4 : 2);
    case Layout::utf32:
      return text.substr(0, 4);
    case Layout::double_byte:
      return text.substr(0, first > 0x80 ? 2 : 1);
    case Layout::shift_jis:
      return text.substr(0, (first > 0x80 && first < 0xa0) || first >= 0xe0 ? 2 : 1);
    case Layout::euc_jp:
      return text.substr(0, first == 0x8f ? 3 : first > 0x80 ? 2 : 1);
    case Layout::gb18030:
      return text.substr(0, first <= 0x80 ? 1 : second >= '0' && second <= '9' ? 4 : 2);
  }
  return text.substr(0, 1);
}

std::string_view Charset::convert(std::string_view text) {
  if (extends_ascii_ && ascii_prefix(text) == text.size()) return text;
  converted_.resize(0);
  converted_.room(1);  // So that empty text is not taken for NULL.
  while (!text.empty()) {
    std::string_view taken = text.substr(0, extends_ascii_ ? ascii_prefix(text) : 0);
    if (taken.empty()) {
      taken = first_character(text);
      const auto found = known_.find(std::string(taken));
      if (found == known_.end()) {
        learn(text);
        continue;
      }
      converted_.append(found->second);
    } else {
      converted_.append(taken);
    }
    text.remove_prefix(taken.size());
  }
  return converted_.view();
}

// Asks about the first unknown characters of the text.
void Charset::learn(std::string_view text) {
  std::set<std::string_view> unknown;
  while (!text.empty() && unknown.size() < most_asked) {
    const std::string_view character = first_character(text);
    if (!known_.contains(std::string(character))) unknown.insert(character);
    text.remove_prefix(character.size());
  }
  const std::vector<std::string_view> asked(unknown.begin(), unknown.end());
  const std::vector<std::string> answers = ask_(asked);
  for (std::size_t i = 0; i < asked.size(); ++i) known_.emplace(asked[i], answers.at(i));
}

}  // namespace outfall::mysql
