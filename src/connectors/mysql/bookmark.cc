#include "connectors/mysql/bookmark.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "connectors/mysql/binlog/impasse.h"
#include "connectors/mysql/binlog_reader.h"

namespace outfall::mysql {
namespace {

Patterns patterns_in(const std::string& text) { return text.empty() ? Patterns() : split(text, ','); }

}  // namespace

// Lines of a word, a space and a value.
Bookmark Bookmark::parse(std::string_view detail) {
  Bookmark bookmark;
  for (const std::string& line : split(detail, '\n')) {
    const std::string word = line.substr(0, line.find(' '));
    const std::string value = line.substr(line.find(' ') + 1);
    const std::int64_t number = parse_integer(value.substr(0, value.find(' '))).value_or(0);
    if (word == "epoch") bookmark.epoch = number;
    if (word == "reader") bookmark.reader = value;
    if (word == "tables") bookmark.filter.lists.push_back(patterns_in(value));
    if (word == "former") bookmark.former = patterns_in(value);
    if (word == "gtids") bookmark.gtids = GtidSet::parse(value);
    if (word == "server") bookmark.server = value;
    if (word == "file") bookmark.place.file = value;
    if (word == "offset") bookmark.place.offset = number;
    if (word == "made") bookmark.file_seconds = number;
    if (word == "begun") bookmark.begun[value.substr(value.find(' ') + 1)] = number;
  }
  if (bookmark.filter.lists.empty())
    fail(Error::Kind::failed, "the ledger's position is not one in a binlog");
  return bookmark;
}

std::string Bookmark::detail() const {
  std::string text =
      fmt::format("file {}\noffset {}\nmade {}\nserver {}\nepoch {}\nreader {}\nformer {}", place.file,
                  place.offset, file_seconds, server, epoch, reader, join(former, ","));
  if (gtids) text += "\ngtids " + gtids->text();
  for (const Patterns& patterns : filter.lists) text += "\ntables " + join(patterns, ",");
  for (const auto& [name, changes] : begun) text += fmt::format("\nbegun {} {}", changes, name);
  return text;
}

void Bookmark::move_to(Server& on, const Place& to, std::optional<GtidSet> gtids_there) {
  gtids = std::move(gtids_there);
  place = to;
  server = to.file.empty() ? "" : on.identity();
  file_seconds = to.file.empty() ? 0 : BinlogReader::file_seconds(on, to.file);
  begun.clear();
}

// The place comes first, so that it is never in a later file than what the GTIDs lead to.
void Bookmark::move_to_end(Server& on) {
  const Place end = on.end();
  move_to(on, end, on.gtids_at_end());
}

void Bookmark::narrow_to(const Patterns& patterns) {
  for (const std::string& pattern : filter.lists.front()) {
    if (std::ranges::count(former, pattern) == 0) former.push_back(pattern);
  }
  filter.lists.push_back(patterns);
}

// GTIDs alone do not tell: a server that is set up anew gives out the same ones again.
void Bookmark::confirm(Server& on) const {
  if (server == on.identity()) {
    const std::vector<Place> files = on.files();
    const auto file = std::ranges::find(files, place.file, &Place::file);
    if (file != files.end() && file->offset >= place.offset &&
        BinlogReader::file_seconds(on, place.file) == file_seconds) {
      return;
    }
    if (place.reaches({files.at(0).file})) {
      throw Impasse(
          "the binlog of {} is not the one that was read up to {}: it is another server, or was reset or "
          "restored",
          on.shown(), place.shown());
    }
    if (!gtids) throw Impasse("{} has purged its binlog from {} on", on.shown(), place.shown());
  }
  const std::optional<GtidSet> history = on.history();
  if (!gtids || !history) {
    throw Impasse(
        "{} is another server than the one that was read, and without GTIDs on both its "
        "binlog cannot be matched",
        on.shown());
  }
  std::vector<std::string> landed{gtids->text()};
  for (const auto& [name, changes] : begun) landed.push_back(name);
  if (!history->contains(GtidSet::parse(join(landed, ",")).value_or(*gtids))) {
    throw Impasse(
        "{} lacks transactions that have landed (it has '{}' of '{}'): it is another server, or a replica "
        "that "
        "must catch up first",
        on.shown(), history->text(), join(landed, ","));
  }
}

}  // namespace outfall::mysql
