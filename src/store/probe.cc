#include "store/probe.h"

#include "base/fail.h"
#include "base/host.h"

namespace outfall {

void probe_writable(const Location& directory) {
  Store& store = *directory.store;
  Location nearest = directory;
  while (nearest.path != "/" && !store.stat(nearest.path)) nearest.path = parent_of(nearest.path);
  const std::string probe = nearest / (".outfall-check-" + random_hex(8));
  try {
    write_file(store, probe, "outfall check\n");
  } catch (const Error& error) {
    if (store.stat(probe)) store.remove(probe);
    fail(error.kind(), "cannot write to {}: {}", directory.url(), error.what());
  }
  store.remove(probe);
}

}  // namespace outfall
