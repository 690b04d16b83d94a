#pragma once

#include <semaphore>

#include "base/host.h"
#include "base/pool.h"
#include "sink/tables.h"

namespace outfall {

// What the tasks of one sink share.
struct SharedWork {
  explicit SharedWork(int tasks) : catching_up(tasks) {}

  Tables tables;
  // A turn to encode a whole file of groups, so that hundreds can be closed at once within the memory.
  std::counting_semaphore<> catching_up;
  Pool compressing{core_count()};
  Pool writing{16};
};

}  // namespace outfall
