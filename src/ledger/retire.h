#pragma once

#include <set>
#include <string>
#include <vector>

#include "ledger/run.h"

// Finishing the work of runs that can, or should, commit no more. Each call is made by a live run.
namespace outfall {

// The runs that are live or being retired.
[[nodiscard]] std::set<std::string> list_runs(const Layout& layout);

// Whether a run's directory, listed at `now_ms` by the store's clock, looks alive.
[[nodiscard]] bool looks_alive(const FileInfo& run, std::int64_t now_ms);

[[nodiscard]] bool is_alone(Run& self);
// Whether it comes first by name among those that look alive: for work that one worker can do for all.
[[nodiscard]] bool is_first_alive(Run& self);

// The other runs that look dead, and those whose retirement someone has begun.
[[nodiscard]] std::vector<std::string> find_dead_runs(Run& self);

// Stops `run` from committing, and reads the ledger to its end, so that all that it did commit is known.
void fence(Run& self, const std::string& run);

// Fences `run`, finishes its last commit and deletes the rest of its files. A wrong guess
// costs its process a replay. `run` may be `self`, which then ends.
void retire(Run& self, const std::string& run);

// Deletes what is staged for runs that no longer exist. `staged` must have been listed before this call.
void sweep(Run& self, Destination& destination, const std::vector<std::string>& staged);

// Publishes the closed outputs of a run's last commit, without retiring it.
void publish_for(Run& self, const std::string& run);

}  // namespace outfall
