#include "format/template.h"

#include <fmt/core.h>

#include "base/text.h"

namespace outfall {

Template::Template(const Setting& setting, std::string_view text) {
  for (std::size_t at = 0;;) {
    const std::size_t open = text.find('{', at);
    texts.emplace_back(text.substr(at, open - at));
    if (open == std::string_view::npos) return;
    const std::size_t close = text.find('}', open);
    if (close == std::string_view::npos)
      setting.refuse(fmt::format("'{}' has a {{ that is never closed", text));
    variables.emplace_back(trim(text.substr(open + 1, close - open - 1)));
    at = close + 1;
  }
}

}  // namespace outfall
