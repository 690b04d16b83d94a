#include "connectors/count/tally.h"

#include <algorithm>
#include <cstring>

#include "base/checksum.h"

namespace outfall::count {
namespace {

using Count = std::int64_t;
using Size = std::uint32_t;

constexpr std::size_t head_size = sizeof(Count) + sizeof(Size);

template <class T>
T load(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <class T>
char* store(char* at, T value) {
  std::memcpy(at, &value, sizeof value);
  return at + sizeof value;
}

char* encode(const Value& value, char* at) {
  const std::string_view bytes = value.bytes();
  at = store(store(at, value.type()), static_cast<Size>(bytes.size()));
  return std::copy_n(bytes.data(), bytes.size(), at);
}

Value decode(const char*& at) {
  const auto type = load<Value::Type>(at);
  const std::string_view bytes(at + sizeof type + sizeof(Size), load<Size>(at + sizeof type));
  at = bytes.data() + bytes.size();
  switch (type) {
    case Value::Type::boolean:
      return load<std::int64_t>(bytes.data()) != 0;
    case Value::Type::integer:
      return load<std::int64_t>(bytes.data());
    case Value::Type::real:
      return load<double>(bytes.data());
    case Value::Type::text:
      return bytes;
    case Value::Type::json:
      return Value::json(bytes);
    default:
      return {};
  }
}

}  // namespace

void Tally::add(std::span<const Value> key) {
  if (2 * keys_ >= places_.size()) grow();
  std::size_t size = 0;
  for (const Value& value : key) size += sizeof(Value::Type) + sizeof(Size) + value.bytes().size();
  // Written where it would stay, and kept only if it is new.
  char* const bytes = store(store(entries_.room(head_size + size), Count{1}), static_cast<Size>(size));
  char* end = bytes;
  for (const Value& value : key) end = encode(value, end);

  const auto hash = static_cast<std::uint32_t>(hash64({bytes, size}));
  for (std::size_t at = hash;; ++at) {
    Place& place = places_[at & (places_.size() - 1)];
    if (place.key_at == 0) {
      place = {hash, static_cast<std::uint32_t>(bytes - entries_.data())};
      entries_.resize(end - entries_.data());
      ++keys_;
      return;
    }
    char* const known = entries_.data() + place.key_at;
    if (place.hash == hash && load<Size>(known - sizeof(Size)) == size &&
        std::memcmp(known, bytes, size) == 0) {
      store(known - head_size, load<Count>(known - head_size) + 1);
      return;
    }
  }
}

void Tally::grow() {
  std::vector<Place> larger(std::max<std::size_t>(64, 2 * places_.size()));
  for (const Place& place : places_) {
    if (place.key_at == 0) continue;
    std::size_t at = place.hash;
    while (larger[at & (larger.size() - 1)].key_at != 0) ++at;
    larger[at & (larger.size() - 1)] = place;
  }
  places_ = std::move(larger);
}

void Tally::drain(const Visit& visit) {
  std::vector<Value> key;
  const char* at = entries_.data();
  for (std::size_t i = 0; i < keys_; ++i) {
    const auto count = load<Count>(at);
    const char* const end = at + head_size + load<Size>(at + sizeof count);
    key.clear();
    for (at += head_size; at < end;) key.push_back(decode(at));
    visit(key, count);
  }
  *this = {};
}

}  // namespace outfall::count
