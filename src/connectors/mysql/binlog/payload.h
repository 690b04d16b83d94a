#pragma once

#include <functional>
#include <memory>

#include "connectors/mysql/binlog/event.h"

struct ZSTD_DCtx_s;

namespace outfall::mysql {

// Opens the one event in which MySQL sends a compressed transaction.
class PayloadOpener {
 public:
  PayloadOpener();

  // Shows its events in turn, and holds only one at a time.
  void open(const Event& payload, const std::function<void(const Event&)>& take);

 private:
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> zstd_;
};

}  // namespace outfall::mysql
