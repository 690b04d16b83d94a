#pragma once

#include "outfall/options.h"
#include "store/store.h"

// Stores, as options name them.
namespace outfall {

inline const Option kerberos_option{
    .name = "kerberos",
    .shape = Option::Shape::map,
    .help =
        "For a secured HDFS: principal=NAME,keytab=FILE; by default the ticket cache, if Hadoop's "
        "configuration asks for Kerberos"};
inline const Option tls_option{
    .name = "tls",
    .shape = Option::Shape::map,
    .help =
        "For swebhdfs://, ftps:// and ftpes://: ca=FILE, the authority to trust in place of the system's"};

// The absolute path of the `ca` in a `tls` option, or empty.
[[nodiscard]] std::string authority_of(const Setting& tls);
// From the `user`, `kerberos` and `tls` among a component's options.
[[nodiscard]] StoreOptions login_of(const Setting& options);
// Those of a component's options that prove who it and its server are, as a map. Unlike `user`, no sink's
// address holds them.
[[nodiscard]] Setting credentials_of(const Setting& options);

// Opens the store that an option names. A bad URL is refused with the option's place.
[[nodiscard]] Location location_of(const Setting& url, const StoreOptions& options = {});

}  // namespace outfall
