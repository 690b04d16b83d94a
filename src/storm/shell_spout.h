#pragma once

#include <functional>
#include <string>

namespace outfall::storm {

struct Outcome {
  bool ended = false;  // By itself, and not on a signal.
  std::string error;   // For Storm to show. Unless it has ended, the process then exits.
};

// Runs the topology until it ends or takes a SIGTERM. `seat` names this worker of this submission, and is the
// same after a restart.
using Work = std::function<Outcome(const std::string& seat)>;

// Is a Storm shell spout on the standard input and output, and works while that is active. Returns when Storm
// has gone or should restart the worker. Call it before any thread has started.
void serve_storm(const Work& work);

}  // namespace outfall::storm
