#pragma once

#include "cli/command.h"
#include "engine/engine.h"

namespace outfall::cli {

inline const Option drain_flag{.name = "drain",
                               .shape = Option::Shape::flag,
                               .help = "Exit once all that was there at the start is committed"};
inline const Option fresh_flag{
    .name = "fresh",
    .shape = Option::Shape::flag,
    .help =
        "Start with an empty ledger although the destination holds another's output, which may land "
        "records a second time"};

// Runs a topology to its end or to a signal, with the progress bar and the closing summary. Call it before
// any thread has started. `shared_ledger` is that of RunOptions. `signalled` is told whether a signal came.
Exit execute(Topology topology, const Arguments& arguments, const Registry& registry, bool shared_ledger,
             const Variation& variation = {}, bool* signalled = nullptr);

}  // namespace outfall::cli
