#include "engine/dead_letter.h"

#include <nlohmann/json.hpp>

#include "base/base64.h"
#include "base/text.h"
#include "outfall/error.h"
#include "outfall/log.h"
#include "outfall/spout.h"

namespace outfall {
namespace {

nlohmann::json to_json(const Value& value) {
  Buffer json;
  try {
    value.append_json(json);
  } catch (const Failure&) {
    return {{"base64", base64(value.to_string())}};
  }
  return nlohmann::json::parse(json.view());
}

}  // namespace

std::string dead_letter(const Tuple& tuple, std::string_view component, std::string_view reason) {
  nlohmann::json letter{{"component", component}, {"reason", log::redact(reason)}};
  const Origin* origin = tuple.origin();
  if (origin != nullptr) {
    letter["source"] = origin->split->source();
    letter["split"] = origin->split->name();
    letter["position"] = origin->position;
    letter["time_ms"] = origin->time_ms;
  }
  // With no source record's bytes to keep, the tuple itself is all there is.
  if (origin == nullptr || (origin->bytes.empty() && !tuple.stream().raw)) {
    for (std::size_t i = 0; i < tuple.size(); ++i)
      letter["tuple"][tuple.stream().fields[i]] = to_json(tuple[i]);
  } else if (is_utf8(origin->bytes)) {
    letter["value"] = origin->bytes;
  } else {
    letter["value_base64"] = base64(origin->bytes);
  }
  return letter.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace outfall
