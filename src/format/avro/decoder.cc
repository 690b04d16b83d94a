#include "format/avro/decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "base/base64.h"
#include "base/text.h"
#include "schema/scalars.h"

namespace outfall::avro {
namespace {

using Logical = Node::Logical;

// In days since 1970: the years 0 and 9999, past which a date has no text in ISO 8601.
constexpr std::int64_t first_day = -719'528;
constexpr std::int64_t last_day = 2'932'896;
constexpr std::int64_t seconds_per_day = 86'400;
constexpr std::size_t longest_decimal = 512;
// A Value's text has a size of 32 bits.
constexpr std::size_t longest_json = std::size_t{1} << 30;

std::string_view take_sized(ByteCursor& data) {
  const std::int64_t size = data.zigzag();
  if (size < 0) throw Failure("it holds a negative length");
  return data.bytes(size);
}

std::size_t take_index(ByteCursor& data, std::size_t count, std::string_view what) {
  const std::int64_t index = data.zigzag();
  if (index < 0 || std::cmp_greater_equal(index, count))
    throw Failure(fmt::format("it has no {} {}", what, index));
  return index;
}

template <class Real>
Real take_real(ByteCursor& data) {
  static_assert(std::endian::native == std::endian::little);
  Real real = 0;
  std::memcpy(&real, data.bytes(sizeof real).data(), sizeof real);
  return real;
}

// From two's complement, highest byte first, by long division.
void append_long_decimal(std::string_view bytes, std::size_t scale, Buffer& out) {
  if (bytes.size() > longest_decimal) throw Failure("a decimal has too many digits");
  std::vector<std::uint8_t> number(bytes.begin(), bytes.end());
  const bool negative = !number.empty() && number[0] >= 0x80;
  unsigned carry = 1;
  for (auto byte = number.rbegin(); negative && byte != number.rend(); ++byte, carry >>= 8)
    *byte = carry += static_cast<std::uint8_t>(~*byte);
  std::string digits;
  while (digits.size() <= scale || std::ranges::any_of(number, std::identity())) {
    unsigned rest = 0;
    for (std::uint8_t& byte : number) {
      rest = rest << 8 | byte;
      byte = rest / 10;
      rest %= 10;
    }
    digits += static_cast<char>('0' + rest);
  }
  if (scale > 0) digits.insert(scale, 1, '.');
  if (negative) digits += '-';
  std::ranges::reverse(digits);
  out.append(digits);
}

void append_decimal(std::string_view bytes, const Node& node, Buffer& out) {
  const bool as_string = node.precision > schema::most_digits;
  if (as_string) out.push_back('"');
  if (bytes.empty() || bytes.size() > sizeof(schema::Int128)) {
    append_long_decimal(bytes, node.scale, out);
  } else {
    schema::Int128 number = static_cast<std::int8_t>(bytes[0]);  // NOLINT(bugprone-signed-char-misuse)
    for (const char byte : bytes.substr(1)) number = number * 256 + static_cast<std::uint8_t>(byte);
    schema::append_decimal(number, static_cast<int>(node.scale), out);
  }
  if (as_string) out.push_back('"');
}

class Decoder {
 public:
  Decoder(ByteCursor& data, std::size_t most_bytes, Buffer& out, const Picks* picks)
      : data_(data),
        out_(out),
        most_bytes_(std::min(most_bytes, longest_json)),
        start_(out.size()),
        picks_(picks) {}

  [[nodiscard]] const std::string* field() const { return field_; }

  void value(const Node& declared, const Wanted* wanted) {
    const Node& node = take_branch(declared, data_);
    const std::size_t start = out_.size();
    if (start - start_ > most_bytes_)
      throw Failure("as JSON it would be larger than " + show_size(most_bytes_));
    const std::optional<Value> plain =
        append(node, wanted != nullptr && !wanted->inner.empty() ? wanted : nullptr);
    if (wanted != nullptr && wanted->slot)
      picks_->values[*wanted->slot] = plain ? *plain : value_of(node, out_.view().substr(start));
  }

 private:
  // Returns the value, unless that is to be had from its JSON.
  std::optional<Value> append(const Node& node, const Wanted* wanted) {
    switch (node.kind) {
      case Node::Kind::boolean:
        return put(take_boolean());
      case Node::Kind::int32:
      case Node::Kind::int64:
        return integer(node);
      case Node::Kind::float32:
        schema::append_float(take_real<float>(data_), out_);
        return {};
      case Node::Kind::float64:
        schema::append_double(take_real<double>(data_), out_);
        return {};
      case Node::Kind::string:
        return put(take_sized(data_));
      case Node::Kind::bytes:
      case Node::Kind::fixed: {
        const std::string_view bytes =
            node.kind == Node::Kind::bytes ? take_sized(data_) : data_.bytes(node.size);
        node.logical == Logical::decimal ? append_decimal(bytes, node, out_) : append_base64(bytes, out_);
        return {};
      }
      case Node::Kind::enumeration:
        out_.append(node.labels[take_index(data_, node.labels.size(), "symbol")]);
        return {};
      case Node::Kind::record:
      case Node::Kind::array:
      case Node::Kind::map:
        nested(node, wanted);
        return {};
      default:
        return put({});
    }
  }

  Value put(const Value& value) {
    value.append_json(out_);
    return value;
  }

  bool take_boolean() {
    const char byte = data_.bytes(1)[0];
    if (byte != 0 && byte != 1) throw Failure("a boolean is neither 0 nor 1");
    return byte == 1;
  }

  std::optional<Value> integer(const Node& node) {
    const std::int64_t number = data_.zigzag();
    if (node.kind == Node::Kind::int32 && !std::in_range<std::int32_t>(number))
      throw Failure("an int has more than 32 bits");
    if (node.logical == Logical::none) return put(number);
    const std::int64_t per_day = node.logical == Logical::date ? 1 : node.per_second * seconds_per_day;
    if (number < first_day * per_day || number >= (last_day + 1) * per_day)
      throw Failure(fmt::format("the time {} is not within the years 0 to 9999", number));
    node.logical == Logical::date
        ? schema::append_date(number, out_)
        : schema::append_time(number, node.per_second, node.logical == Logical::timestamp, out_);
    return {};
  }

  void nested(const Node& node, const Wanted* wanted) {
    if (++depth_ > deepest_nesting)
      throw Failure(fmt::format("it is nested more than {} levels deep", deepest_nesting));
    out_.push_back(node.kind == Node::Kind::array ? '[' : '{');
    const std::size_t start = out_.size();
    const std::string* const outer = field_;
    node.kind == Node::Kind::record ? fields(node, wanted) : items(node, wanted);
    field_ = outer;
    if (out_.size() > start) out_.resize(out_.size() - 1);  // The last comma.
    out_.push_back(node.kind == Node::Kind::array ? ']' : '}');
    --depth_;
  }

  void fields(const Node& record, const Wanted* wanted) {
    for (std::size_t i = 0; i < record.children.size(); ++i) {
      field_ = &record.names[i];
      out_.append(record.labels[i]);
      out_.push_back(':');
      value(*record.children[i], wanted != nullptr ? wanted->find(*field_) : nullptr);
      out_.push_back(',');
    }
  }

  void items(const Node& node, const Wanted* wanted) {
    while (const std::int64_t count = data_.zigzag()) {
      if (count < 0) data_.zigzag();  // The block's size in bytes.
      for (std::int64_t left = count; left != 0; left += count < 0 ? 1 : -1) {
        const Wanted* inner = nullptr;
        if (node.kind == Node::Kind::map) {
          const std::string_view key = put(take_sized(data_)).text();
          out_.push_back(':');
          if (wanted != nullptr) inner = wanted->find(key);
        }
        value(*node.children[0], inner);
        out_.push_back(',');
      }
    }
  }

  // A decimal stays JSON, and so keeps every digit.
  [[nodiscard]] Value value_of(const Node& node, std::string_view json) const {
    if (json.starts_with('"')) return picks_->arena.keep(json.substr(1, json.size() - 2));
    if (node.kind != Node::Kind::float32 && node.kind != Node::Kind::float64)
      return Value::json(picks_->arena.keep(json));
    double real = 0;
    std::from_chars(json.data(), json.data() + json.size(), real);
    return real;
  }

  ByteCursor& data_;
  Buffer& out_;
  const std::size_t most_bytes_;
  const std::size_t start_;
  const Picks* picks_;
  std::size_t depth_ = 0;
  const std::string* field_ = nullptr;
};

}  // namespace

const Node& take_branch(const Node& node, ByteCursor& data) {
  return node.kind == Node::Kind::choice
             ? *node.children[take_index(data, node.children.size(), "union branch")]
             : node;
}

void append_as_json(const Node& node, ByteCursor& data, std::size_t most_bytes, Buffer& out,
                    const Picks* picks) {
  Decoder decoder(data, most_bytes, out, picks);
  try {
    decoder.value(node, picks != nullptr ? &picks->wanted : nullptr);
  } catch (const Failure& failure) {
    if (decoder.field() == nullptr) throw;
    throw Failure(fmt::format("at field '{}', {}", *decoder.field(), failure.what()));
  }
}

}  // namespace outfall::avro
