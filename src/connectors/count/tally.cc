#include "connectors/count/tally.h"

#define XXH_INLINE_ALL  // Keys are short, so a call would cost as much as the hash.
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace outfall::count {
namespace {

using Total = std::int64_t;
using Tag = std::uint8_t;  // A value's type.
using Size = std::uint32_t;

constexpr std::size_t usual_key_size = 20;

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

std::size_t encoded_size(std::span<const Value> key) {
  std::size_t size = 0;
  for (const Value& value : key) size += sizeof(Tag) + sizeof(Size) + value.bytes().size();
  return size;
}

char* encode(const Value& value, char* at) {
  const std::string_view bytes = value.bytes();
  at = store(store(at, static_cast<Tag>(value.type())), static_cast<Size>(bytes.size()));
  return std::copy_n(bytes.data(), bytes.size(), at);
}

bool encodes(const char* at, std::span<const Value> key) {
  for (const Value& value : key) {
    const std::string_view bytes = value.bytes();
    const char* const known = at + sizeof(Tag) + sizeof(Size);
    if (load<Tag>(at) != static_cast<Tag>(value.type()) ||
        std::string_view(known, load<Size>(known - sizeof(Size))) != bytes)
      return false;
    at = known + bytes.size();
  }
  return true;
}

// Not the hash of a fields grouping, whose bits a task's keys have in common.
std::uint32_t hash_of(std::span<const Value> key) {
  std::uint64_t hash = 1;
  for (const Value& value : key)
    hash = XXH3_64bits_withSeed(value.bytes().data(), value.bytes().size(), hash);
  return static_cast<std::uint32_t>(hash);
}

Value decode(const char*& at) {
  const auto type = load<Tag>(at);
  const std::string_view bytes(at + sizeof type + sizeof(Size), load<Size>(at + sizeof type));
  at = bytes.data() + bytes.size();
  switch (static_cast<Value::Type>(type)) {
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

void Tally::add(std::span<const Value> keys, std::span<const std::int64_t> counts) {
  while (2 * (keys_ + counts.size()) > places_.size()) grow();
  std::array<std::uint32_t, keys_at_once> hashes{};
  for (std::size_t i = 0; i < counts.size(); ++i) {
    hashes[i] = hash_of(keys.subspan(i * width_, width_));
    __builtin_prefetch(&place_at(hashes[i]));
  }
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const std::uint32_t key_at = place_of(hashes[i], hashes[i]).key_at;
    if (key_at == 0) continue;
    __builtin_prefetch(entries_.data() + key_at - sizeof(Total));
    __builtin_prefetch(entries_.data() + key_at + usual_key_size);
  }
  for (std::size_t i = 0; i < counts.size(); ++i) add(keys.subspan(i * width_, width_), hashes[i], counts[i]);
}

Tally::Place& Tally::place_of(std::uint32_t hash, std::size_t from) {
  while (place_at(from).key_at != 0 && place_at(from).hash != hash) ++from;
  return place_at(from);
}

void Tally::add(std::span<const Value> key, std::uint32_t hash, std::int64_t count) {
  Place* place = &place_of(hash, hash);
  for (; place->key_at != 0; place = &place_of(hash, place - places_.data() + 1)) {
    char* const known = entries_.data() + place->key_at;
    if (!encodes(known, key)) continue;
    store(known - sizeof(Total), load<Total>(known - sizeof(Total)) + count);
    return;
  }
  char* end = store(entries_.room(sizeof(Total) + encoded_size(key)), count);
  *place = {hash, static_cast<std::uint32_t>(end - entries_.data())};
  for (const Value& value : key) end = encode(value, end);
  entries_.resize(end - entries_.data());
  ++keys_;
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
  std::vector<Value> key(width_);
  const char* at = entries_.data();
  for (std::size_t i = 0; i < keys_; ++i) {
    const auto count = load<Total>(at);
    at += sizeof count;
    for (Value& value : key) value = decode(at);
    visit(key, count);
  }
  *this = Tally(width_);
}

}  // namespace outfall::count
