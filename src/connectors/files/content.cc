#include "connectors/files/content.h"

#include <vector>

namespace outfall::files {

// Members that were unpacked once, out of memory.
class Content::Replay final : public Members {
 public:
  void add_member(const std::string& suffix) {
    memory_ += sizeof(Kept) + suffix.size();
    members_.push_back({suffix});
  }
  void add_bytes(std::string_view bytes) {
    memory_ += bytes.size();
    if (!bytes.empty()) members_.back().pieces.emplace_back(bytes);
  }
  [[nodiscard]] std::size_t memory() const { return memory_; }

  bool next() override {
    if (opened_ == members_.size()) return false;
    in_hand_ = std::move(members_[opened_++]);
    piece_ = 0;
    return true;
  }

  [[nodiscard]] const std::string& suffix() const override { return in_hand_.suffix; }

  std::size_t read(char* into, std::size_t size) override {
    if (piece_ == in_hand_.pieces.size()) return 0;
    const std::string& piece = in_hand_.pieces[piece_];
    const std::size_t got = piece.copy(into, size, at_);
    at_ = (at_ + got) % piece.size();
    if (at_ == 0) ++piece_;
    return got;
  }

 private:
  struct Kept {
    std::string suffix;
    std::vector<std::string> pieces;
  };

  std::vector<Kept> members_;
  std::size_t memory_ = 0;
  std::size_t opened_ = 0;
  Kept in_hand_;
  std::size_t piece_ = 0;
  std::size_t at_ = 0;
};

Content::Content(const Options& options, const ListedFile& file, std::uint64_t offset)
    : options_(options),
      file_(file),
      start_(offset),
      packing_(packing_of(options, file.info.name)),
      stored_(options, file),
      ended_(is_archive()) {}

Content::~Content() = default;

std::size_t Content::test(bool may_trust) {
  // The text of a smaller one is cheaply kept, and its damage should not cost a batch.
  constexpr std::uint64_t worth_trust = 256 << 10;
  const std::size_t room = options_.content.memory;
  if (!opened_) {
    if (const std::size_t got = stored_.fetch(piece_size, room)) return got;
    on_trust_ = tested_ = may_trust && stored_.in_memory() && stored_.size() >= worth_trust;
    if (on_trust_) return 0;
    // Text is seldom less than three times its packed size, and a recording that is dropped is wasted.
    if (stored_.size() < room / 4) replay_ = std::make_unique<Replay>();
    ended_ = true;
  }
  if (ended_) {
    if (!open_next()) {
      finish_test();
      return 0;
    }
    if (replay_) replay_->add_member(members_->suffix());
  }
  read_on(ahead_, piece_size);
  if (replay_) replay_->add_bytes(ahead_.view());
  if (replay_ && replay_->memory() + stored_.memory() > room) replay_.reset();
  const std::size_t got = ahead_.size();
  ahead_.resize(0);
  return got;
}

void Content::end_trust() {
  Buffer text;
  for (const auto members = unpack(options_, stored_, file_.info.name, 0); members->next();) {
    while (members->read(text.room(piece_size), piece_size) > 0) continue;
  }
  on_trust_ = false;
}

void Content::finish_test() {
  members_ = std::move(replay_);
  opened_ = false;
  ended_ = is_archive();
  tested_ = true;
}

bool Content::open_next() {
  if (!members_) members_ = unpack(options_, stored_, file_.info.name, start_);
  opened_ = true;
  ended_ = !members_->next();
  return !ended_;
}

bool Content::next_member() { return is_archive() && open_next(); }

void Content::read_on(Buffer& into, std::size_t count) {
  if (!opened_ && !ended_) open_next();
  // Most files are either tiny or much larger than a piece.
  const std::uint64_t likely_size = stored_.size() * (packing_ == Packing::none ? 1 : 16) + 1;
  while (count > 0 && !ended_) {
    if (into.size() == into.capacity())
      into.room(into.size() < likely_size ? std::min<std::uint64_t>(count, likely_size) : count);
    const std::size_t got = members_->read(into.room(0), std::min(count, into.capacity() - into.size()));
    into.resize(into.size() + got);
    count -= got;
    ended_ = got == 0;
    unpacked_ += got;
  }
  // Beyond any ordinary text. It may be about to pass `max_expansion`, which a test finds out much sooner.
  constexpr std::uint64_t most_trusted_expansion = 40;
  if (on_trust_ && unpacked_ > most_trusted_expansion * stored_.offset()) end_trust();
}

std::string_view Content::peek(std::size_t count) {
  if (ahead_at_ == ahead_.size()) ahead_.resize(ahead_at_ = 0);
  read_on(ahead_, count - std::min(count, ahead_.size() - ahead_at_));
  return ahead_.view().substr(ahead_at_, count);
}

void Content::read(Buffer& into, std::size_t count) {
  const std::string_view peeked = ahead_.view().substr(ahead_at_, count);
  into.append(peeked);
  ahead_at_ += peeked.size();
  read_on(into, count - peeked.size());
}

bool is_compressed(const Options& options, const ListedFile& file) {
  return packing_of(options, file.info.name) != Packing::none;
}

}  // namespace outfall::files
