// Preloaded into the program to make a local disk fail. The environment says how:
//   FAULT_CALL   "write" or "sync"
//   FAULT_PATH   a glob of the paths that are affected
//   FAULT_AFTER  how many such calls succeed first
//   FAULT_ERRNO  the error to give; 0 kills the process instead, and -1 only makes the call slow
#include <dlfcn.h>
#include <fnmatch.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

bool strikes(const char* call, int fd) {
  static std::atomic<int> seen;
  if (std::strcmp(call, std::getenv("FAULT_CALL")) != 0) return false;
  char link[32];
  char path[PATH_MAX] = {};
  std::snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  if (readlink(link, path, sizeof path - 1) < 0) return false;
  if (fnmatch(std::getenv("FAULT_PATH"), path, 0) != 0) return false;
  if (seen++ < std::atoi(std::getenv("FAULT_AFTER"))) return false;
  errno = std::atoi(std::getenv("FAULT_ERRNO"));
  if (errno == 0) std::raise(SIGKILL);
  if (errno > 0) return true;
  usleep(200'000);
  return false;
}

template <typename Result, typename... Arguments>
Result forward(const char* call, const char* symbol, int fd, Arguments... arguments) {
  if (strikes(call, fd)) return -1;
  return reinterpret_cast<Result (*)(int, Arguments...)>(dlsym(RTLD_NEXT, symbol))(fd, arguments...);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" {
ssize_t write(int fd, const void* data, size_t size) {
  return forward<ssize_t>("write", "write", fd, data, size);
}
ssize_t writev(int fd, const iovec* parts, int count) {
  return forward<ssize_t>("write", "writev", fd, parts, count);
}
int fsync(int fd) { return forward<int>("sync", "fsync", fd); }
int fdatasync(int fd) { return forward<int>("sync", "fdatasync", fd); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
