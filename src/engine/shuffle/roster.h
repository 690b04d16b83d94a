#pragma once

#include <stop_token>

#include "engine/plan.h"
#include "ledger/run.h"

// The ledger lists the runs that may commit, and the groupings that they share. So no two run side by side
// that would send a key to different tasks, however they start.
namespace outfall {

// Fences a run that has ended, or has missed a few heartbeats. False if it has done neither.
[[nodiscard]] bool fence_if_silent(Run& self, const std::string& other);

// Adds the run to that list, before it reads anything, and binds the plan's exchange to its channels. A usage
// Error if it cannot run beside a live worker, or would leave tuples behind in a shuffle.
void enrol(const Plan& plan, const Journal::Host& host, std::string_view ledger_key);

}  // namespace outfall
