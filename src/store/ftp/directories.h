#pragma once

#include <atomic>
#include <vector>

#include "store/ftp/connections.h"
#include "store/ftp/listing_lines.h"

namespace outfall::ftp {

// Lists directories with the best command that their server knows. Safe on any thread.
class Directories {
 public:
  explicit Directories(Connections& connections) : connections_(connections) {}

  // The files, directories and links in one, in any order. An absolute link's target is made a path of the
  // store's, if it is one. A Refusal if the directory is missing or forbidden.
  [[nodiscard]] std::vector<Entry> list(const std::string& path);

 private:
  enum class Command { mlsd, list_all, list };

  std::vector<Entry> fetch(const std::string& path, Command command);
  std::vector<Entry> find_command(const std::string& path);
  void add_targets(const std::string& path, std::vector<Entry>& entries);

  Connections& connections_;
  std::atomic<Command> command_ = Command::mlsd;
  std::atomic<bool> command_works_ = false;
};

}  // namespace outfall::ftp
