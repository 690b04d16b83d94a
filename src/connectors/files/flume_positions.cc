#include "connectors/files/flume_positions.h"

#include <simdjson.h>

#include "base/fail.h"
#include "base/text.h"
#include "base/times.h"
#include "base/varint.h"
#include "connectors/files/content.h"
#include "connectors/files/file_reading.h"
#include "connectors/files/rotated_copies.h"
#include "outfall/log.h"

namespace outfall::files {
namespace {

// How far Flume has read a file.
struct FlumeMark {
  std::string path;
  std::uint64_t offset = 0;
};

// By inode, as text.
using FlumeMarks = std::map<std::string, FlumeMark, std::less<>>;

std::string_view inode_of(const FileInfo& file) {
  return std::string_view(file.id).substr(0, file.id.find('-'));
}

FlumeMarks read_taildir_positions(const std::string& text) {
  FlumeMarks marks;
  // Flume leaves the file empty while it has nothing to follow.
  if (trim(text).empty()) return marks;
  simdjson::dom::parser parser;
  for (const simdjson::dom::element file : parser.parse(text).get_array()) {
    marks[std::to_string(file["inode"].get_uint64().value())] = {
        std::string(file["file"].get_string().value()), file["pos"].get_uint64().value()};
  }
  return marks;
}

// An Avro file whose header names the file in hand, and whose last record is the offset in that.
FlumeMarks read_spooldir_tracker(const std::string& bytes, Store& store) {
  constexpr std::size_t sync_size = 16;
  if (bytes.empty()) return {};
  ByteCursor rest(bytes);
  if (rest.bytes(4) != "Obj\x01") throw Failure("it is no Avro file");
  FlumeMark mark;
  while (std::int64_t count = rest.zigzag()) {
    while (count-- > 0) {
      const std::string_view key = rest.bytes(rest.zigzag());
      const std::string_view value = rest.bytes(rest.zigzag());
      if (key == "file") mark.path = open_store(value).path;
    }
  }
  for (rest.bytes(sync_size); !rest.empty(); rest.bytes(sync_size)) {
    rest.zigzag();  // The number of records.
    for (ByteCursor block(rest.bytes(rest.zigzag())); !block.empty();) mark.offset = block.zigzag();
  }
  const auto file = store.stat(mark.path);
  return file ? FlumeMarks{{std::string(inode_of(*file)), mark}} : FlumeMarks();
}

FlumeMarks read_flume_marks(const Options& options) {
  Store& store = *options.root.store;
  const bool tails = !options.taildir_positions.empty();
  const std::string path =
      tails ? options.taildir_positions : options.spooldir_tracker + "/.flumespool-main.meta";
  std::string bytes;
  if (!unless(Error::Kind::not_found, [&] { bytes = read_file(store, path); })) {
    // A spooling directory has a tracker only while a file is in hand.
    if (tails) log::warn_once(fmt::format("start: {} does not exist, so files land from their start", path));
    return {};
  }
  try {
    return tails ? read_taildir_positions(bytes) : read_spooldir_tracker(bytes, store);
  } catch (const std::exception& error) {
    fail(Error::Kind::failed,
         "start: cannot read Flume's positions in {} ({}); stop the agent, and try again", path,
         error.what());
  }
}

}  // namespace

void take_over_from_flume(const Options& options, SpoutContext& context) {
  if (options.taildir_positions.empty() && options.spooldir_tracker.empty()) return;
  bool started = false;
  context.walk_committed()(
      [&](const std::string& /*split*/, const Position& /*position*/) { started = true; });
  if (started) return;

  const FlumeMarks marks = read_flume_marks(options);
  const Listing listing = list_files(options, false);
  if (!listing.failures.empty()) fail(Error::Kind::failed, "start: {}", listing.failures.front());
  Positions starts;
  for (const ListedFile& file : listing.files) {
    const auto found = marks.find(inode_of(file.info));
    if (found == marks.end()) continue;
    const FlumeMark& known = found->second;
    const std::string old_name = known.path.substr(known.path.rfind('/') + 1);
    // A log may have been rotated since. Or it was truncated, or its inode has gone to another file.
    const bool was_rotated = old_name != file.info.name && passes_patterns(options, old_name) &&
                             family_of(options, old_name) == family_of(options, file.info.name);
    if (known.offset > file.info.size || !(was_rotated || (file.selected && old_name == file.info.name)))
      continue;
    // Flume counts a packed file's stored bytes, and cuts long lines apart.
    if (is_compressed(options, file) && known.offset < file.info.size) continue;
    const auto offset = is_compressed(options, file) ? std::nullopt : std::optional(known.offset);
    Bookmark mark = bookmark_at(options, file, offset, true);
    mark.renamed = was_rotated;
    starts[file.url] = mark.position(now_ms());
  }
  if (!starts.empty()) context.pin(starts);
}

}  // namespace outfall::files
