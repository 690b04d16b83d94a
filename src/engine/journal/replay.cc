#include "engine/journal/replay.h"

#include <algorithm>

#include "base/fail.h"
#include "base/host.h"
#include "base/text.h"
#include "engine/dead_letter.h"

namespace outfall {

std::string Refusals::receipt() const { return count == 0 ? "" : fmt::format("{} {}", count, name); }

std::optional<Refusals> Refusals::of_receipt(const std::string& receipt) {
  const std::vector<std::string> words = split(receipt, ' ');
  // It comes from a table that others may write to, and must not lead out of the journal.
  if (words.size() != 2 || words[1].find('.') != std::string::npos ||
      std::ranges::count(words[1], '/') != 1) {
    return {};
  }
  return Refusals{words[1], static_cast<std::uint64_t>(parse_integer(words[0]).value_or(0))};
}

Replay::Replay(Location journal, std::string name, Output output, Topology::RejectLimit limit,
               SharedProgress& progress, const Lineage& lineage)
    : journal_(std::move(journal)),
      name_(std::move(name)),
      output_(std::move(output)),
      limit_(limit),
      progress_(progress),
      lineage_(lineage) {}

std::shared_ptr<const Block> Replay::next() {
  if (!reader_) reader_.emplace(Location{journal_.store, journal_ / name_}, output_, streams_);
  return reader_->next();
}

void Replay::refuse(const Tuple& tuple, std::string_view reason) {
  if (refusals_.count++ == 0) {
    refusals_.name = fmt::format("{}-{}", name_, random_hex(8));
    letters_ = journal_.store->create(journal_ / refusals_.name);
    first_reason_ = reason;
  }
  ++progress_.meter(output_.sink).rejects;
  if (refusals_.count <= rejects_shown_at_once) progress_.note_reject(tuple, output_.sink, reason);
  if (limit_.passed_by(refusals_.count, output_.records)) {
    fail(Error::Kind::failed,
         "'{}' refused at least {} of a batch's {} rows, so the batch is kept for the next start (the first: "
         "{}); "
         "mend that, or raise max_rejects",
         output_.sink, show_count(refusals_.count), show_count(output_.records), first_reason_);
  }
  letters_->append(dead_letter(tuple, output_.sink, reason, lineage_) + '\n');
}

// The letters of a try that does not count go with the run's directory.
void Replay::rewind() {
  reader_.reset();
  letters_.reset();
  refusals_ = {};
}

std::string Replay::finish() {
  if (next()) fail(Error::Kind::failed, "'{}' did not take all of its batch", output_.sink);
  if (letters_) letters_->close();
  return refusals_.receipt();
}

}  // namespace outfall
