#pragma once

#include <string>
#include <string_view>

#include "outfall/error.h"

namespace outfall::hdfs {

// A Java exception that a server sent in reply.
class Refusal : public Error {
 public:
  // The refusals that the client itself acts on.
  enum class Reason { other, standby, not_ready, file_is_open, not_replicated_yet, no_datanodes, no_replica };

  Refusal(Kind kind, Reason reason, const std::string& message) : Error(kind, message), reason_(reason) {}

  [[nodiscard]] Reason reason() const { return reason_; }

 private:
  Reason reason_;
};

// `exception` is the Java class name, and `message` may hold a stack trace.
[[nodiscard]] Refusal translate_exception(std::string_view exception, std::string_view message);

// Runs `action`. False if it is refused for that reason.
template <class Action>
bool unless_refused(Refusal::Reason reason, Action&& action) {
  try {
    action();
    return true;
  } catch (const Refusal& refusal) {
    if (refusal.reason() != reason) throw;
    return false;
  }
}

}  // namespace outfall::hdfs
