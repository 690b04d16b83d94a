#include "store/ftp/remote_options.h"

#include "outfall/log.h"
#include "store/url_option.h"

namespace outfall {
namespace {

// Absolute, so that an address finds it from any working directory.
std::string path_of(const Setting& file) { return file ? location_of(file).path : ""; }

}  // namespace

RemoteOptions read_remote_options(const Setting& ssh, const Setting& tls) {
  const Setting login =
      apply_options(ssh, {{.name = "key"}, {.name = "passphrase"}, {.name = "known_hosts"}});
  RemoteOptions options{.ca = authority_of(tls),
                        .ssh_key = path_of(login["key"]),
                        .passphrase = login["passphrase"] ? login["passphrase"].text() : "",
                        .known_hosts = path_of(login["known_hosts"])};
  log::hide(options.passphrase);
  return options;
}

}  // namespace outfall
