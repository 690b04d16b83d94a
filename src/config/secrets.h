#pragma once

#include <string_view>

#include "outfall/options.h"

namespace outfall {

// Whether a key or a variable of that name holds a secret.
[[nodiscard]] bool looks_secret(std::string_view name);
// Passes to log::hide the password of each URL in the text, or all of it if its name looks secret.
void hide_secrets(std::string_view name, std::string_view text);
// The same for every value of a tree, named by its key.
void hide_secrets(const Setting& tree);

}  // namespace outfall
