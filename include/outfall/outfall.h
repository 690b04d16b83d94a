#pragma once

// All of the public API.
#include "outfall/builder.h"
#include "outfall/components.h"
#include "outfall/local_cluster.h"
#include "outfall/log.h"
#include "outfall/plugin.h"
#include "outfall/policies.h"
#include "outfall/sink.h"
#include "outfall/target.h"
#include "outfall/testing.h"
