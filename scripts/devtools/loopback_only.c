// Preloaded into Storm, which has no setting for the address that it listens on.
#define _GNU_SOURCE
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int socket, __CONST_SOCKADDR_ARG given, socklen_t size) {
  const struct sockaddr* address = given.__sockaddr__;
  if (address->sa_family != AF_INET) return syscall(SYS_bind, socket, address, size);
  struct sockaddr_in local = *given.__sockaddr_in__;
  if (local.sin_addr.s_addr == htonl(INADDR_ANY)) local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return syscall(SYS_bind, socket, &local, sizeof local);
}
