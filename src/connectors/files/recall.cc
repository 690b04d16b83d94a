#include "connectors/files/recall.h"

#include "base/text.h"
#include "connectors/files/encoding.h"
#include "connectors/files/file_reading.h"
#include "connectors/files/files_spout.h"

namespace outfall::files {
namespace {

std::string_view as_utf8(const std::string& encoding, std::string_view bytes, Block& arena) {
  if (encoding.empty() || is_utf8(bytes)) return bytes;
  // A wide encoding has been tried on them already, and their byte order is not known here.
  Buffer text;
  if (encoding.starts_with("UTF") || !Transcoder(encoding).append(bytes, text))
    throw Failure("it has bytes that are not valid in the 'encoding' given");
  return arena.keep(text.view());
}

}  // namespace

// Only this source's own store has its password.
Location file_of_split(const Options& options, std::string_view split) {
  const std::string prefix = options.root.store->url("/");
  if (split.starts_with(prefix)) return {options.root.store, std::string(split.substr(prefix.size() - 1))};
  return open_store(split, {options.root.store->user(), RemoteOptions()});
}

void Recaller::recall(const Options& options, RejectedRecord& record, Block& arena) {
  const std::string& encoding = options.content.encoding;
  record.fields.try_emplace("path", arena.keep(file_of_split(options, record.split).path));
  record.bytes = as_utf8(encoding, record.bytes, arena);
  if (!options.content.rows || (record.head && (encoding.empty() || is_utf8(*record.head)))) return;
  if (auto head = read_head(options, record)) {
    record.head = std::move(head);
  } else if (record.head) {
    record.head = std::make_shared<std::string>(as_utf8(encoding, *record.head, arena));
  } else {
    throw Failure("its file's header was not kept, and the file has changed, is gone or is in an archive");
  }
}

std::shared_ptr<const std::string> Recaller::read_head(const Options& options, const RejectedRecord& record) {
  if (file_.url != record.split) {
    Options of_file = options;
    of_file.root = file_of_split(options, record.split);
    file_ = {of_file.root.path, record.split};
    head_.reset();
    static_cast<void>(fault_of([&] {
      file_.info = require_root(of_file);
      if (of_file.is_remote()) file_.info.id.clear();
      head_ = head_of_file(of_file, file_);
    }));
  }
  return file_.info.modified_ms <= record.time_ms ? head_ : nullptr;
}

}  // namespace outfall::files
