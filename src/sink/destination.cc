#include "sink/destination.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/fail.h"
#include "base/pool.h"
#include "sink/blame.h"
#include "sink/file_names.h"
#include "store/probe.h"

namespace outfall {
namespace {

// A dot, because Spark reads some names that start with an underscore.
constexpr std::string_view staging_root = ".outfall-staging";

// The runs that hold final names not yet published, by URL. One for the process, as sinks may share a URL.
std::mutex claims_mutex;
std::map<std::string, std::string> claims;

// A file with a default name, within a bounded search that tries the newest partitions first.
std::string find_landed_file(const Location& root) {
  constexpr int most_listings = 200;
  std::vector<std::string> directories{root.path};
  for (int listings = 0; !directories.empty() && listings < most_listings; ++listings) {
    const Location directory{root.store, std::move(directories.back())};
    directories.pop_back();
    std::vector<FileInfo> files;
    unless(Error::Kind::failed, [&] { files = list_if_present(*root.store, directory.path); });
    const bool another_destination =
        listings > 0 && std::ranges::count(files, staging_root, &FileInfo::name) > 0;
    for (const FileInfo& file : files) {
      if (another_destination || is_hidden(file.name)) continue;
      if (is_default_name(file.name)) return root.store->url(directory / file.name);
      if (file.directory) directories.push_back(directory / file.name);
    }
  }
  return {};
}

}  // namespace

std::string FileDestination::staging(const RunId& run) const {
  return root_ / fmt::format("{}/{}/{}", staging_root, run.ledger, run.run);
}

std::string FileDestination::staged_path(const RunId& run, const std::string& staged) const {
  return staging(run) + '/' + staged;
}

Address FileDestination::address() const {
  Address address{"files", {{"url", root_.url()}}};
  if (const std::string user = root_.store->user(); !user.empty()) address.options["user"] = user;
  return address;
}

std::vector<std::string> FileDestination::directories() const {
  std::vector<std::string> urls{root_.url()};
  std::ranges::transform(actions_.move_targets, std::back_inserter(urls), &Location::url);
  return urls;
}

void FileDestination::check() {
  probe_writable(root_);
  for (const Location& target : actions_.move_targets) probe_writable(target);
}

// Each ledger's staging directory stays when it is empty, as a mark that outlasts a lost state.
std::string FileDestination::find_foreign_output(std::string_view ledger) {
  const Location marks{root_.store, root_ / staging_root};
  for (const FileInfo& mark : list_if_present(*root_.store, marks.path)) {
    if (mark.name != ledger) return marks.store->url(marks / mark.name);
  }
  return find_landed_file(root_);
}

std::vector<std::string> FileDestination::open(std::string_view ledger) {
  const std::string directory = root_ / fmt::format("{}/{}", staging_root, ledger);
  root_.store->make_directories(directory);
  std::vector<std::string> runs;
  for (FileInfo& run : root_.store->list(directory)) runs.push_back(std::move(run.name));
  return runs;
}

// It looks in the order in which a file passes through these places, so that one in passage is not missed.
bool FileDestination::claim(const RunId& run, const std::string& name) const {
  const std::string url = root_.store->url(root_ / name);
  if (const std::lock_guard lock(claims_mutex); !claims.emplace(url, run.run).second) return false;
  const auto has_it = [&](const Location& place) { return place.store->stat(place / name).has_value(); };
  if (!has_it(root_) && std::ranges::none_of(actions_.move_targets, has_it)) return true;
  const std::lock_guard lock(claims_mutex);
  claims.erase(url);
  return false;
}

void FileDestination::reveal(RunScope& run, const Output& output) const {
  const std::string staged = staged_path(run.id(), output.staged);
  const auto file = root_.store->stat(staged);
  if (!file) fail(Error::Kind::not_found, "{} was removed while in use", root_.store->url(staged));
  run.note({output.sink, output.staged, file->id + ' ' + output.name});
  move_once(*root_.store, staged, root_ / output.name);
}

void FileDestination::withdraw(const RunId& run, const Note& note) const {
  // First, so that a writer that was only paused cannot reveal it after we have looked.
  root_.store->remove(staged_path(run, note.staged));
  const std::size_t space = note.text.find(' ');
  const std::string path = root_ / note.text.substr(space + 1);
  // The name may be someone else's, which is why the writer never got it.
  const auto file = root_.store->stat(path);
  if (file && file->id == note.text.substr(0, space)) root_.store->remove(path);
}

void FileDestination::publish(const RunId& run, std::span<const Output> outputs) {
  for_each_index(outputs.size(), width, [&](std::size_t i) {
    if (!outputs[i].visible)
      move_once(*root_.store, staged_path(run, outputs[i].staged), root_ / outputs[i].name);
  });
  const std::lock_guard lock(claims_mutex);
  for (const Output& output : outputs) claims.erase(root_.store->url(root_ / output.name));
}

void FileDestination::recover(const RunId& run, std::span<const Output> outputs,
                              std::span<const Note> notes) {
  for (const Note& note : notes) {
    if (std::ranges::count(outputs, note.staged, &Output::staged) == 0) withdraw(run, note);
  }
  // The closed ones go first, as cutting back may have to wait for a DataNode.
  std::vector<Output> closed;
  std::vector<Output> open;
  std::ranges::partition_copy(outputs, std::back_inserter(open), std::back_inserter(closed), &Output::open);
  publish(run, closed);
  for_each_index(open.size(), width, [&](std::size_t i) {
    const Output& output = open[i];
    const std::string path = output.visible ? root_ / output.name : staged_path(run, output.staged);
    // If it is gone, an earlier recovery has got further than this.
    if (unless(Error::Kind::not_found, [&] { root_.store->cut_back(path, output.length, staging(run)); })) {
      publish(run, {&output, 1});
    }
  });
}

void FileDestination::discard(const RunId& run) {
  root_.store->remove(staging(run));
  const std::lock_guard lock(claims_mutex);
  std::erase_if(claims, [&](const auto& claim) { return claim.second == run.run; });
}

void FileDestination::announce(std::span<const Output> outputs) {
  for (const Output& output : outputs) {
    if (output.records == 0) continue;  // An index goes with its file.
    const std::string path = root_ / output.name;
    PublishedFile file{root_.store->url(path), path,          output.name,
                       output.records,         output.length, actions_.index_suffix};
    for (const auto& action : actions_.list) {
      blame(fmt::format("the on_rotate action '{}' of '{}'", action.first, output.sink),
            [&] { action.second->run(file); });
    }
  }
}

}  // namespace outfall
