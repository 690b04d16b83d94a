#include "base/json_string.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <simdjson.h>

#include "base/text.h"

namespace outfall {
namespace {

RC_GTEST_PROP(JsonString, AnyBytesParseAndSoundTextIsKept, (const std::string& bytes)) {
  simdjson::dom::parser parser;
  const std::string_view parsed = parser.parse(json_string("é" + bytes)).get_string();
  RC_ASSERT(parsed.starts_with("é"));
  RC_ASSERT(!is_utf8(bytes) || parsed == "é" + bytes);
}

}  // namespace
}  // namespace outfall
