#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "connectors/files/files_options.h"
#include "outfall/spout.h"

namespace outfall::files {

// Which files are this worker's, among the workers that meet in the ledger's store. Each name belongs to the
// worker for which it hashes highest, so few files move when one comes or goes. A newcomer begins once the
// others have committed what they had read of its share. Like claims, this only saves work. Safe on any
// thread.
class Shares {
 public:
  // Asked after each meeting.
  struct Standing {
    bool holds_only_its_own = false;
    bool has_done_its_own = false;  // For good: it only waits to see the others' files committed.
  };

  Shares(const Options& options, const std::string& component, bool polls);

  // Meets the others, if that is due. True if the shares have changed.
  bool look(SpoutContext& context, const std::function<Standing()>& standing);
  // For a new run, which the others have not seen.
  void start_over();
  // Tells the others to count on this worker no more.
  void leave(SpoutContext& context);

  [[nodiscard]] bool owns(std::string_view split) const;
  [[nodiscard]] bool has_others() const { return has_others_; }
  // Goes up with each change of the shares.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }

 private:
  struct Member {
    std::uint64_t id = 0;
    bool resting = false;

    auto operator<=>(const Member&) const = default;
  };

  void adopt(std::vector<Member> members, bool admitted);

  const std::string group_;

  std::mutex meeting_mutex_;  // For these, and taken first.
  Member self_;
  std::string accepted_;  // The digest of the members for whom it has made way.
  Clock::time_point next_look_;
  Clock::time_point admitted_by_;
  bool has_left_ = false;

  mutable std::mutex mutex_;  // To change these, both are held.
  std::vector<Member> members_;
  bool admitted_ = false;
  std::atomic<bool> has_others_ = false;
  std::atomic<std::uint64_t> changes_ = 0;
};

}  // namespace outfall::files
