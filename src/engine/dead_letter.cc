#include "engine/dead_letter.h"

#include <openssl/evp.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "outfall/log.h"
#include "outfall/spout.h"

namespace outfall {
namespace {

std::string base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  return text;
}

}  // namespace

std::string dead_letter(const Origin* origin, std::string_view component, std::string_view reason) {
  nlohmann::json letter{{"component", component}, {"reason", log::redact(reason)}};
  if (origin != nullptr) {
    letter["source"] = origin->split->source();
    letter["split"] = origin->split->name();
    letter["position"] = origin->position;
    letter["time_ms"] = origin->time_ms;
    if (is_utf8(origin->bytes)) {
      letter["value"] = origin->bytes;
    } else {
      letter["value_base64"] = base64(origin->bytes);
    }
  }
  return letter.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace outfall
