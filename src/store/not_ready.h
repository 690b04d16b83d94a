#pragma once

#include "outfall/error.h"

namespace outfall {

// An outage of a server that answers, as a NameNode in safe mode does. No mistyped address gives one, so it
// is waited out even at the start.
class NotReady : public Error {
 public:
  explicit NotReady(const std::string& message) : Error(Kind::unavailable, message) {}
};

}  // namespace outfall
