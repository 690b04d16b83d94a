#include "store/hdfs/cut_back.h"

#include <tuple>

#include "base/checksum.h"
#include "base/fail.h"
#include "base/host.h"
#include "base/times.h"
#include "store/copy_prefix.h"
#include "store/hdfs/backoff.h"
#include "store/hdfs/client.h"
#include "store/hdfs/refusal.h"

namespace outfall::hdfs {
namespace {

// Short, so that other files get their turn.
constexpr std::chrono::seconds recovery_patience{12};
// Asking again restarts a lease recovery, which takes a DataNode's heartbeat (3 s) to begin.
constexpr std::chrono::seconds recovery_repeat{8};
constexpr std::chrono::seconds longest_truncation{30};

// If a DataNode dies when a truncation has reached only some replicas, their sizes stay at odds, and HDFS
// never closes the file. The truncation began at the file's time.
bool truncation_is_lost(NameNode& namenode, const std::string& path) {
  const auto file = namenode.stat(path);
  return file && std::chrono::milliseconds(now_ms() - file->modified_ms) > longest_truncation;
}

// Whoever finds the file done removes `copies` before moving it on. Our copy is there before we see the file
// still open, so the rename either comes before that or fails: it never brings a moved file back.
void replace_with_copy(Store& store, NameNode& namenode, const std::string& path, std::uint64_t length,
                       const std::string& copies) {
  const std::string copy = copies + '/' + random_hex(16);
  store.make_directory(copies);
  unless(Error::Kind::not_found, [&] {
    copy_prefix(store, path, length, copy);
    if (!namenode.is_closed(path)) namenode.rename(copy, path, /*overwrite=*/true);
  });
}

}  // namespace

bool cut_file_back(Store& store, NameNode& namenode, const std::string& path, std::uint64_t length,
                   const std::string& scratch) {
  // A client name of its own: under the store's, one of our own writers would keep its lease.
  const std::string holder = new_client_name();
  const std::string copies = fmt::format("{}/.cut-{:016x}", scratch, hash64(path));
  auto next_recovery = std::chrono::steady_clock::now();
  Backoff backoff(recovery_patience);
  bool done = false;
  do {
    const auto now = std::chrono::steady_clock::now();
    const bool due = now >= next_recovery;
    if (!due && !namenode.is_closed(path)) continue;
    // Only a closed file of that very length is done, whoever cut it. A truncation under way is left alone.
    const bool truncating = unless_refused(Refusal::Reason::file_is_open,
                                           [&] { done = namenode.truncate(path, length, holder); });
    if (done || !due) continue;
    next_recovery = now + recovery_repeat;
    if (!truncating) {
      // This refusal means that a block is yet to be reported, or that someone else is recovering the file.
      unless_refused(Refusal::Reason::file_is_open,
                     [&] { std::ignore = namenode.recover_lease(path, holder); });
    } else if (truncation_is_lost(namenode, path)) {
      replace_with_copy(store, namenode, path, length, copies);
    }
  } while (!done && backoff.wait());
  if (done) store.remove(copies);
  return done;
}

}  // namespace outfall::hdfs
