#pragma once

#include "outfall/options.h"
#include "store/store.h"

// The options by which a reader logs in to a remote store.
namespace outfall {

inline const Option ssh_option{
    .name = "ssh",
    .shape = Option::Shape::map,
    .help = "For sftp://: key=FILE, passphrase=TEXT and known_hosts=FILE; by default the files in ~/.ssh"};

[[nodiscard]] RemoteOptions read_remote_options(const Setting& ssh, const Setting& tls);

}  // namespace outfall
