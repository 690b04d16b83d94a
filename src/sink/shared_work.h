#pragma once

#include "base/host.h"
#include "base/pool.h"
#include "sink/tables.h"

namespace outfall {

// What the tasks of one sink share.
struct SharedWork {
  Tables tables;
  Pool compressing{core_count()};
  Pool writing{16};
};

}  // namespace outfall
