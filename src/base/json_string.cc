#include "base/json_string.h"

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "outfall/tuple.h"

namespace outfall {

std::string json_string(std::string_view bytes) {
  std::string mended;
  if (!is_utf8(bytes)) {
    while (!bytes.empty()) {
      const int size = std::max(1, std::countl_one(static_cast<unsigned char>(bytes.front())));
      const std::string_view character = bytes.substr(0, size);
      const bool sound = is_utf8(character);
      mended += sound ? character : "\uFFFD";
      bytes.remove_prefix(sound ? character.size() : 1);
    }
    bytes = mended;
  }
  Buffer json;
  Value(bytes).append_json(json);
  return std::string(json.view());
}

}  // namespace outfall
