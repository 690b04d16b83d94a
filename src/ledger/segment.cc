#include "ledger/segment.h"

#include <algorithm>
#include <deque>

#include "base/checksum.h"
#include "base/varint.h"

namespace outfall {
namespace {

constexpr std::size_t page_size = 4 << 10;
// Enough for a page's head and, as a rule, its first key.
constexpr std::size_t page_start_size = 512;

std::string segment_key(std::string_view source, std::string_view split) {
  return std::string(source).append(1, '\0').append(split);
}

void put_sized(std::string_view text, Buffer& out) {
  put_varint(text.size(), out);
  out.append(text);
}

class PageWriter {
 public:
  explicit PageWriter(const Segment::Append& append) : append_(append) {}

  void add(std::string_view key, const Position& position) {
    const std::size_t shared = std::ranges::mismatch(key, key_).in1 - key.begin();
    put_varint(shared, records_);
    put_sized(key.substr(shared), records_);
    put_zigzag(position.offset, records_);
    put_zigzag(position.time_ms, records_);
    put_sized(position.detail, records_);
    key_ = key;
    ++count_;
    if (records_.size() >= page_size) end_page();
  }

  void end_page() {
    if (count_ == 0) return;
    Buffer page;
    put_varint(std::exchange(count_, 0), page);
    put_sized(records_.view(), page);
    append_(page.view());
    records_.resize(0);
    key_.clear();
  }

 private:
  const Segment::Append& append_;
  Buffer records_;
  std::string key_;
  std::uint64_t count_ = 0;
};

}  // namespace

class Segment::Cursor {
 public:
  // At the first key that is not before `from`.
  Cursor(const Segment& segment, std::string_view from) : segment_(segment) {
    const auto after = std::ranges::upper_bound(segment.pages_, from, std::less(), &Page::first_key);
    next_page_ = std::max<std::ptrdiff_t>(after - segment.pages_.begin() - 1, 0);
    do {
      step();
    } while (!ended && key < from);
  }

  void step() {
    if (records_.empty()) {
      ended = next_page_ == segment_.pages_.size();
      if (ended) return;
      page_.resize(0);
      segment_.file_.read(segment_.pages_[next_page_++].extent, page_);
      records_ = ByteCursor(page_.view());
    }
    key.erase(std::min<std::uint64_t>(records_.varint(), key.size()));
    key += records_.bytes(records_.varint());
    offset_ = records_.zigzag();
    time_ms_ = records_.zigzag();
    detail_ = records_.bytes(records_.varint());
  }

  void get(Position& position) const {
    position.offset = offset_;
    position.detail = detail_;
    position.time_ms = time_ms_;
  }

  bool ended = false;
  std::string key;

 private:
  const Segment& segment_;
  std::size_t next_page_ = 0;
  Buffer page_;
  ByteCursor records_{{}};
  std::int64_t offset_ = 0;
  std::int64_t time_ms_ = 0;
  std::string_view detail_;
};

Segment::Segment(const std::function<void(const Append&)>& produce) {
  produce([&](std::string_view bytes) {
    file_.write(bytes);
    checksum_ = crc32c(bytes, checksum_);
  });
  Buffer start;
  const auto read_at = [&](std::uint64_t offset, std::uint64_t size) {
    start.resize(0);
    file_.read({offset, std::min(size, file_.size() - offset)}, start);
    return ByteCursor(start.view());
  };
  for (std::uint64_t offset = 0; offset < file_.size();) {
    ByteCursor head = read_at(offset, page_start_size);
    count_ += head.varint();
    const std::uint64_t size = head.varint();
    offset += start.size() - head.rest().size();
    if (size > file_.size() - offset || head.varint() != 0) throw Failure("one of its pages is not whole");
    const std::uint64_t key_size = head.varint();
    if (key_size > head.rest().size()) {
      head = read_at(offset, size);
      head.varint(), head.varint();
    }
    pages_.push_back({std::string(head.bytes(key_size)), {offset, size}});
    offset += size;
  }
}

std::shared_ptr<const Segment> Segment::merge(const Stack& stack, const PositionsBySource& newest) {
  return std::make_shared<Segment>([&](const Append& append) {
    PageWriter pages(append);
    for (const auto& [source, positions] : newest) {
      if (source.empty()) continue;
      std::string key = segment_key(source, "");
      const std::size_t prefix_size = key.size();
      walk(stack, source, positions, [&](const std::string& split, const Position& position) {
        pages.add(key.erase(prefix_size).append(split), position);
      });
    }
    pages.end_page();
  });
}

void Segment::walk(const Stack& stack, const std::string& source, const Positions& newest,
                   const PositionVisitor& visit) {
  const std::string prefix = segment_key(source, "");
  std::deque<Cursor> cursors;
  for (const auto& segment : stack) cursors.emplace_back(*segment, prefix);
  auto recent = newest.begin();
  std::string split;
  Position position;
  for (;;) {
    Cursor* least = nullptr;
    for (Cursor& cursor : cursors) {
      if (cursor.ended) continue;
      const int order = least == nullptr ? -1 : cursor.key.compare(least->key);
      if (order == 0) least->step();
      if (order <= 0) least = &cursor;
    }
    if (least == nullptr || !least->key.starts_with(prefix)) break;
    split.assign(least->key, prefix.size());
    for (; recent != newest.end() && recent->first < split; ++recent) visit(recent->first, recent->second);
    if (recent == newest.end() || recent->first != split) {
      least->get(position);
      visit(split, position);
    }
    least->step();
  }
  for (; recent != newest.end(); ++recent) visit(recent->first, recent->second);
}

std::optional<Position> Segment::find(std::string_view source, std::string_view split) const {
  const std::string key = segment_key(source, split);
  const Cursor cursor(*this, key);
  std::optional<Position> found;
  if (!cursor.ended && cursor.key == key) cursor.get(found.emplace());
  return found;
}

void Segment::copy_to(const Append& append) const {
  constexpr std::uint64_t piece = 1 << 20;
  Buffer bytes;
  for (std::uint64_t offset = 0; offset < file_.size(); offset += piece) {
    bytes.resize(0);
    file_.read({offset, std::min(piece, file_.size() - offset)}, bytes);
    append(bytes.view());
  }
}

}  // namespace outfall
