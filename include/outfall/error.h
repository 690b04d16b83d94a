#pragma once

#include <stdexcept>
#include <string>

namespace outfall {

// The message is one line for the user: what failed, on what, and the remedy if there is one.
class Error : public std::runtime_error {
 public:
  // What the caller can do about it.
  enum class Kind {
    usage,        // A wrong option or topology.
    failed,       // Needs a human: the run stops.
    unavailable,  // May pass by itself. Whether the operation took effect is unknown.
    not_found,
    exists,
    superseded,  // Another run got there first: drop what is uncommitted and replay.
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

// Thrown by a bolt to fail the tuple in hand, which is then retried, and in the end rejected.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The same, and the message is also logged and shown by `outfall status`.
class ReportedFailure : public Failure {
 public:
  using Failure::Failure;
};

}  // namespace outfall
