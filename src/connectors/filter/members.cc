#include "connectors/filter/members.h"

#include <array>
#include <cmath>
#include <cstring>

#include "base/checksum.h"
#include "base/text.h"
#include "connectors/filter/numbers.h"

namespace outfall::filter {
namespace {

// As a double, a long id such as an ICCID would equal its neighbours.
bool is_long_id(std::string_view text) {
  return text.find_first_not_of("0123456789") == std::string_view::npos && !parse_integer(text);
}

// The same bytes for equal numbers: the nearest double, and what that lacks, which is a small integer.
class NumberKey {
 public:
  explicit NumberKey(Number number) {
    const double nearest = static_cast<double>(number) + 0.0;  // No negative zero.
    const auto rest = static_cast<std::int16_t>(static_cast<double>(number - nearest));
    std::memcpy(bytes_.data(), &nearest, sizeof nearest);
    std::memcpy(bytes_.data() + sizeof nearest, &rest, sizeof rest);
  }
  [[nodiscard]] std::string_view view() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::array<char, sizeof(double) + sizeof(std::int16_t)> bytes_{};
};

}  // namespace

void Members::add(std::string_view member) {
  const auto number = is_long_id(member) ? std::nullopt : number_in(member);
  number ? numbers_.add(NumberKey(*number).view()) : texts_.add(member);
}

bool Members::has(const Value& value) const {
  if (!numbers_.empty()) {
    const auto number = number_of(value);
    if (number && std::isfinite(*number) && numbers_.has(NumberKey(*number).view())) return true;
  }
  if (texts_.empty() || value.is_null()) return false;
  if (value.has_text()) return texts_.has(value.text());
  thread_local Buffer text;
  text.resize(0);
  value.append_text(text);
  return texts_.has(text.view());
}

void Members::Set::add(std::string_view key) {
  Offset& place = places_[place_of(key)];
  if (place != 0) return;
  const auto size = static_cast<Offset>(key.size());
  keys_.append(reinterpret_cast<const char*>(&size), sizeof size);
  place = static_cast<Offset>(keys_.size());
  keys_.append(key);
  if (2 * ++count_ <= places_.size()) return;
  for (const Offset offset : std::exchange(places_, std::vector<Offset>(2 * places_.size()))) {
    if (offset != 0) places_[place_of(key_at(offset))] = offset;
  }
}

std::size_t Members::Set::place_of(std::string_view key) const {
  for (std::size_t at = hash64(key);; ++at) {
    at &= places_.size() - 1;
    if (places_[at] == 0 || key_at(places_[at]) == key) return at;
  }
}

std::string_view Members::Set::key_at(Offset offset) const {
  Offset size = 0;
  std::memcpy(&size, keys_.data() + offset - sizeof size, sizeof size);
  return {keys_.data() + offset, size};
}

}  // namespace outfall::filter
