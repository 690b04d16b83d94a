#include "store/probe.h"

#include "base/fail.h"
#include "base/host.h"

namespace outfall {
namespace {

std::string probe_path(Location nearest) {
  while (nearest.path != "/" && !nearest.store->stat(nearest.path)) nearest.path = parent_of(nearest.path);
  return nearest / (".outfall-check-" + random_hex(8));
}

}  // namespace

void probe_state(const Location& state) {
  probe_writable(state);
  const std::string probe = probe_path(state);
  state.store->make_directory(probe);
  state.store->remove(probe);
}

void probe_writable(const Location& directory) {
  Store& store = *directory.store;
  const std::string probe = probe_path(directory);
  try {
    write_file(store, probe, "outfall check\n");
  } catch (const Error& error) {
    if (store.stat(probe)) store.remove(probe);
    fail(error.kind(), "cannot write to {}: {}", directory.url(), error.what());
  }
  store.remove(probe);
}

}  // namespace outfall
