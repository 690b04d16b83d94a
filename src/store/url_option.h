#pragma once

#include "outfall/error.h"
#include "outfall/options.h"
#include "store/store.h"

namespace outfall {

// Opens the store that an option names. A bad URL is refused with the option's place.
[[nodiscard]] inline Location location_of(const Setting& url, const std::string& user,
                                          std::optional<RemoteOptions> remote = {}) {
  const std::string& text = url.text();
  try {
    return open_store(text, {user, std::move(remote)});
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::usage) throw;
    url.refuse(error.what());
  }
}

}  // namespace outfall
