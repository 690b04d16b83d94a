#pragma once

#include <memory>
#include <string>

#include "engine/engine.h"

namespace outfall {

// Serves the status page, /metrics and /healthz of an engine, which outlives it. For a topology without
// `http` it does nothing.
class Monitor {
 public:
  // Make it before the engine runs. An address that cannot be had is an Error.
  explicit Monitor(const Engine& engine);
  ~Monitor();

  // Empty without `http`.
  [[nodiscard]] std::string url() const;

 private:
  class Site;
  std::unique_ptr<Site> site_;
};

}  // namespace outfall
