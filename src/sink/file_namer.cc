#include "sink/file_namer.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "sink/path_template.h"

namespace outfall {
namespace {

// Leaves room for the destination within a local disk's limit on a path.
constexpr std::size_t longest_partition = 3000;
// Leaves room for the rest of a file's name.
constexpr std::size_t longest_prefix = 200;

bool is_control(char c) { return static_cast<unsigned char>(c) < ' '; }

// What is wrong with it as the name of one file or directory, if anything.
std::string_view fault_of(std::string_view name) {
  if (name.find('/') != std::string_view::npos) return "holds a slash";
  if (name.empty()) return "is absolute or has an empty part";
  if (name == "..") return "leaves its directory";
  if (is_hidden(name)) return "is hidden from Hadoop's readers";
  if (name.size() > longest_name) return "has a name of more than 255 bytes";
  if (name.find(':') != std::string_view::npos || std::ranges::any_of(name, is_control) || !is_utf8(name)) {
    return "holds a colon, a control character or bytes that are not UTF-8";
  }
  return {};
}

// Short, and on one line.
std::string shown(std::string_view name) {
  std::string text(name.substr(0, 100));
  const bool utf8 = is_utf8(text);
  std::ranges::replace_if(
      text, [&](char c) { return is_control(c) || (!utf8 && (c & 0x80) != 0); }, '?');
  return text;
}

}  // namespace

FileNamer::FileNamer(const SinkOptions& options, const std::string& format_extension,
                     const FileDestination& destination, BoltContext& context)
    : options_(options),
      destination_(destination),
      component_(context.info().component),
      format_(options.file_name.for_task(context)),
      file_{{}, format_extension + options.codec_extension, options.codec_extension, context.run()} {}

void FileNamer::check_partition(std::string_view partition) const {
  if (partition.empty()) return;
  for (const std::string& name : split(partition, '/')) {
    std::string_view fault = fault_of(name);
    if (partition.size() > longest_partition) fault = "is longer than 3,000 bytes";
    if (options_.has_file_prefix && partition.size() - (partition.rfind('/') + 1) > longest_prefix)
      fault = "has a file prefix of more than 200 bytes";
    if (fault.empty()) continue;
    throw Failure(fmt::format("the partitioner '{}' gave '{}', which {}", options_.partition->name(),
                              shown(partition), fault));
  }
}

void FileNamer::refuse(std::string_view name, std::string_view why) const {
  fail(Error::Kind::failed, "the file name format '{}' of '{}' gave '{}', which {}",
       options_.file_name.name(), component_, shown(name), why);
}

std::string FileNamer::ask() {
  std::string name = format_->next_name(file_);
  if (name.empty()) refuse(name, "is empty");
  name.insert(0, prefix_);
  if (const CodecType* implied = options_.other_codec_of(name)) {
    refuse(name, fmt::format("readers would take for a {} file", implied->name));
  }
  // Hadoop's readers go by the extension.
  if (!name.ends_with(file_.codec_extension)) name += file_.codec_extension;
  if (const auto fault = fault_of(name + options_.actions.index_suffix); !fault.empty()) refuse(name, fault);
  return fmt::format("{}{}{}", file_.partition, file_.partition.empty() ? "" : "/", name);
}

std::string FileNamer::next(std::string_view partition) {
  if (options_.has_file_prefix) {
    const std::size_t start = partition.rfind('/') + 1;
    prefix_ = partition.substr(start);
    partition = partition.substr(0, start == 0 ? 0 : start - 1);
  }
  file_.partition = partition;
  // These cannot be taken, which saves a call to the store for each file.
  if (options_.file_name.name() == "unique") return ask();

  const Blocking blocking;
  // Once a commit holds a name that is taken, only a human can get the ledger past it.
  for (std::set<std::string> taken;;) {
    std::string name = ask();
    if (destination_.claim(file_.run.id(), name)) return name;
    if (!taken.insert(name).second)
      refuse(name, "is taken, and then gave it again; put a number from run.reserve in it");
  }
}

}  // namespace outfall
