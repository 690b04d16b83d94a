#include "cli/cat.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "cli/output.h"
#include "config/plugins.h"
#include "format/file_readers.h"
#include "store/ftp/remote_options.h"
#include "store/store.h"

namespace outfall::cli {
namespace {

// Prints files through one buffer, so that many small ones still make large writes.
class Printer {
 public:
  Printer(const Registry& registry, bool headings) : registry_(registry), headings_(headings) {
    buffer_.reserve(512 << 10);
    for (const CodecType& type : registry.codecs) {
      // One whose plug-in is missing fails only its own files.
      unless(Error::Kind::usage, [&] {
        const std::string suffix = codec(type).index_suffix();
        if (!suffix.empty()) index_endings_.push_back(type.extension + suffix);
      });
    }
  }

  void print_url(const Location& place) {
    const auto info = place.store->stat(place.path);
    if (!info) return report(fmt::format("{}: no such file or directory", place.url()));
    info->directory ? print_directory(place, info->id) : print_file(place, info->size);
  }

  Exit finish() {
    flush();
    return failed_ ? Exit::failed : Exit::done;
  }

 private:
  const Codec& codec(const CodecType& type) {
    std::shared_ptr<const Codec>& made = codecs_[&type];
    if (!made) made = type.make({});
    return *made;
  }

  void print_directory(const Location& directory, const std::string& id) {
    // A symbolic link may lead back up.
    if (!ancestors_.insert(id).second) return;
    std::vector<FileInfo> entries;
    attempt(directory, [&] { entries = directory.store->list(directory.path); });
    for (const FileInfo& entry : entries) {
      if (is_hidden(entry.name) || is_index(entry.name)) continue;
      const Location place{directory.store, directory / entry.name};
      entry.directory ? print_directory(place, entry.id) : print_file(place, entry.size);
    }
    ancestors_.erase(id);
  }

  // What it had to read of a plain file to know that is left in the buffer.
  std::unique_ptr<Reader> open_records(const Location& file, std::uint64_t size) {
    const StoredFile stored{size,
                            [file](std::uint64_t offset) { return file.store->open(file.path, offset); }};
    for (const FileReaderType& type : containers_) {
      if (file.path.ends_with(type.extension)) return type.read(stored, registry_);
    }
    std::unique_ptr<Reader> reader = stored.open(0);
    std::string start(longest_magic, '\0');
    std::size_t filled = 0;
    for (std::size_t count = 1; count > 0 && filled < start.size(); filled += count)
      count = reader->read(start.data() + filled, start.size() - filled);
    start.resize(filled);
    for (const FileReaderType& type : containers_) {
      if (start.starts_with(type.magic)) return type.read(stored, registry_);
    }
    // Only now, since Flume gives a SequenceFile the extension of its codec.
    if (const CodecType* type = registry_.codec_of_file(file.path))
      return codec(*type).decompress(stored.open(0));
    buffer_.append(start);
    return reader;
  }

  void print_file(const Location& file, std::uint64_t size) {
    if (headings_) buffer_.append(heading(file.url()));
    std::unique_ptr<Reader> reader;
    bool more = attempt(file, [&] { reader = open_records(file, size); });
    while (more) {
      if (buffer_.size() >= buffer_.capacity() / 2) flush();
      std::size_t count = 0;
      attempt(file, [&] {
        count = reader->read(buffer_.data() + buffer_.size(), buffer_.capacity() - buffer_.size());
      });
      buffer_.resize(buffer_.size() + count);
      more = count > 0;
    }
  }

  // One bad file does not keep the others from being printed, but a lost server would fail each in turn.
  template <class Action>
  bool attempt(const Location& place, Action action) {
    try {
      action();
      return true;
    } catch (const std::runtime_error& error) {
      const auto* ours = dynamic_cast<const Error*>(&error);
      if (ours != nullptr && ours->kind() == Error::Kind::unavailable) throw;
      const std::string_view cause = error.what();
      // A store names the file; a codec cannot.
      report(cause.find(place.path) == std::string_view::npos ? fmt::format("{}: {}", place.url(), cause)
                                                              : std::string(cause));
      return false;
    }
  }

  [[nodiscard]] bool is_index(std::string_view name) const {
    return std::ranges::any_of(index_endings_,
                               [&](const std::string& ending) { return name.ends_with(ending); });
  }

  void report(std::string_view message) {
    flush();
    tell_error(message);
    failed_ = true;
  }

  void flush() {
    print(buffer_.view());
    buffer_.resize(0);
  }

  const Registry& registry_;
  const bool headings_;
  std::map<const CodecType*, std::shared_ptr<const Codec>> codecs_;
  const std::vector<FileReaderType> containers_ = file_readers();
  std::vector<std::string> index_endings_;
  std::set<std::string> ancestors_;
  Buffer buffer_;
  bool failed_ = false;
};

Exit cat(const Arguments& arguments, Registry& registry) {
  StoreOptions login = arguments.login();
  login.remote = read_remote_options(arguments[ssh_option], arguments[tls_option]);
  std::vector<Location> places;
  places.reserve(arguments.operands.size());
  for (const std::string& url : arguments.operands) places.push_back(open_store(url, login));
  load_plugins(arguments[plugins_option], registry);
  return print_records(places, registry, /*headings=*/false);
}

}  // namespace

Exit print_records(const std::vector<Location>& places, const Registry& registry, bool headings) {
  Printer printer(registry, headings);
  for (const Location& place : places) printer.print_url(place);
  return printer.finish();
}

std::string heading(std::string_view place) { return fmt::format("\n==> {} <==\n", printable(place)); }

Command cat_command() {
  return {.name = "cat",
          .summary = "Print the records of published files or directories, in any format and codec",
          .operands = {"URL..."},
          .details =
              "Directories are read to any depth in name order, without codec indexes and without the names "
              "that Hadoop hides (those that start with . or _). A file's extension tells its codec. Parquet "
              "and Avro are printed as JSON lines. A damaged file is named, the rest are printed, and the "
              "exit status is 1.",
          .flags = {{"Options", {user_flag, kerberos_option, ssh_option, tls_option, plugins_option}}},
          .examples = {"outfall cat ./lake | head",
                       "outfall cat hdfs://localhost:9000/logs/access/dt=2026-03-01 --user flume | wc -l"},
          .run = cat};
}

}  // namespace outfall::cli
