#include "connectors/files/shares.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/checksum.h"
#include "base/fail.h"
#include "base/host.h"
#include "base/text.h"

namespace outfall::files {
namespace {

using namespace std::chrono_literals;

constexpr Duration meet_every = 1s;
constexpr int haste = 5;  // While the shares are changing, or it waits for the others.
// So that the calls to the store grow no faster than the number of workers.
constexpr Duration meeting_pause_per_member = 50ms;
constexpr Duration longest_admission = 10s;

// Hosts may each have files of their own under one path, unless it is on a network file system.
std::string identify_place(const std::string& path) {
  struct stat place {};
  const std::string directory =
      stat(path.c_str(), &place) == 0 && S_ISDIR(place.st_mode) ? path : parent_of(path);
  if (is_on_network(directory)) return {};
  stat(directory.c_str(), &place);
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  return fmt::format("{} {} {}", boot, place.st_dev, place.st_ino);
}

// Workers that watch do not hurry to commit, so the others must not wait for them.
std::string group_of(const Options& options, const std::string& component, bool polls) {
  const std::string url = options.root.url();
  return fmt::format("{}\n{}\n{}\n{}\n{}", component, url, options.match, polls,
                     url.starts_with("file:") ? identify_place(options.root.path) : "");
}

std::uint64_t number_in(const std::string& hex) { return std::strtoull(hex.c_str(), nullptr, 16); }

}  // namespace

Shares::Shares(const Options& options, const std::string& component, bool polls)
    : group_(group_of(options, component, polls)), self_{number_in(random_hex(16))} {
  start_over();
}

void Shares::start_over() {
  const std::lock_guard lock(meeting_mutex_);
  self_.resting = has_left_ = false;
  accepted_.clear();
  next_look_ = {};
  admitted_by_ = Clock::now() + longest_admission;
  adopt({self_}, false);
}

bool Shares::look(SpoutContext& context, const std::function<Standing()>& standing) {
  const std::lock_guard lock(meeting_mutex_);
  if (has_left_ || Clock::now() < next_look_) return false;

  std::vector<Member> members{self_};
  std::vector<std::string> acceptances;
  const std::string own_word = fmt::format("{:x}.{:d}.{}", self_.id, self_.resting, accepted_);
  std::vector<std::string> words = context.meet(group_, own_word);
  // A disk's listing can miss a worker that is just changing its word.
  if (words.size() + 1 < members_.size()) words = context.meet(group_, own_word);
  for (const std::string& word : words) {
    const std::vector<std::string> parts = split(word, '.');
    if (parts.size() != 3 || number_in(parts[0]) == self_.id) continue;
    members.push_back({number_in(parts[0]), parts[1] == "1"});
    acceptances.push_back(parts[2]);
  }
  std::ranges::sort(members);
  std::uint64_t hash = 0;
  for (const Member& member : members) hash = hash64(fmt::format("{}{}", member.id, member.resting), hash);
  const std::string digest = members.size() == 1 ? "" : fmt::format("{:x}", hash);

  const bool admitted = admitted_ || Clock::now() >= admitted_by_ ||
                        std::ranges::count(acceptances, digest) == std::ssize(acceptances);
  const bool changed = members != members_ || admitted != admitted_;
  if (changed) adopt(std::move(members), admitted);

  const bool was_behind = accepted_ != digest;
  const Standing now = standing();
  if (now.holds_only_its_own) accepted_ = digest;
  if (now.has_done_its_own && admitted && has_others_ && !changed) self_.resting = true;
  const Duration pause = std::max(meet_every, meeting_pause_per_member * std::ssize(members_));
  next_look_ = Clock::now() + (was_behind || !admitted || self_.resting ? pause / haste : pause);
  return changed;
}

void Shares::leave(SpoutContext& context) {
  const std::lock_guard lock(meeting_mutex_);
  if (std::exchange(has_left_, true)) return;
  context.meet(group_, "");
  adopt({self_}, true);
}

void Shares::adopt(std::vector<Member> members, bool admitted) {
  const std::lock_guard lock(mutex_);
  members_ = std::move(members);
  admitted_ = admitted;
  has_others_ = members_.size() > 1;
  ++changes_;
}

// Once all rest, one of them takes what is left, such as files that another could not read.
bool Shares::owns(std::string_view split) const {
  const std::lock_guard lock(mutex_);
  const auto claim = [&](const Member& member) { return member.resting ? 0 : hash64(split, member.id); };
  return admitted_ && std::ranges::max_element(members_, {}, claim)->id == self_.id;
}

}  // namespace outfall::files
