#include "base/host.h"

#include <sched.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include "base/checksum.h"
#include "base/fail.h"

namespace outfall {

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

int core_count() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

bool is_on_network(const std::string& path) {
  // NFS, SMB2, CIFS, Ceph, Lustre and GPFS, of which older kernels' headers name only the first.
  constexpr std::array<std::uint32_t, 6> kinds{0x6969,     0xfe534d42, 0xff534d42,
                                               0x00c36400, 0x0bd00bd0, 0x47504653};
  struct statfs system {};
  statfs(path.c_str(), &system);
  return std::ranges::count(kinds, static_cast<std::uint32_t>(system.f_type)) > 0;
}

std::string random_hex(std::size_t digits) {
  std::random_device random;
  std::string hex;
  while (hex.size() < digits) hex += fmt::format("{:08x}", random());
  return hex.substr(0, digits);
}

std::string system_message(int error) { return std::generic_category().message(error); }

// The lock is a name in Linux's abstract socket namespace. Nothing listens on it.
Descriptor try_host_lock(std::string_view name) {
  Descriptor lock(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(address.sun_path + 1, "outfall-{:016x}", hash64(name));
  if (lock && bind(lock.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return lock;
  if (errno == EADDRINUSE) return Descriptor();
  fail(Error::Kind::failed, "cannot take a lock on this host: {}", system_message(errno));
}

std::string take_seat(std::string_view series, Descriptor& seat) {
  for (int number = 0;; ++number) {
    std::string name = fmt::format("{}-{:016x}-{}", host_lock_scope(), hash64(series), number);
    seat = try_host_lock(name);
    if (seat) return name;
  }
}

const std::string& host_lock_scope() {
  static const std::string scope = [] {
    std::string boot;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
    struct stat network {};
    stat("/proc/self/ns/net", &network);
    return fmt::format("{:016x}", hash64(host_name() + boot, network.st_ino));
  }();
  return scope;
}

}  // namespace outfall
