#pragma once

#include <string>

#include "import/draft.h"
#include "import/import.h"

// What Java's own classes made of the old settings. Each function refuses what has no equal.
namespace outfall::importing {

// java.util.regex, as RE2. For a record's text, `$` also matches before a closing line break.
[[nodiscard]] std::string re2_pattern(const Setting& pattern, bool for_records);
// A pattern of SimpleDateFormat or Joda, in time escapes, for reading times or for writing them.
[[nodiscard]] std::string time_escapes(const Setting& pattern, bool for_reading);
// The name under which Outfall knows the zone that TimeZone.getTimeZone gives.
[[nodiscard]] std::string zone_name(const Setting& id);
// Outfall's name for a Hadoop codec, which is named by its class, with or without its package and "Codec".
[[nodiscard]] std::string codec_name(const Setting& codec);

// The JVM's default zone: --time-zone, or else this machine's, which the user is asked to check.
[[nodiscard]] Setting default_zone(const Request& request, const Setting& user, Draft& draft);
// A Hadoop path as a URL.
[[nodiscard]] Setting hadoop_url(const Setting& origin, std::string key, const std::string& path,
                                 Draft& draft);
// Text that is to stand for itself in a template, where it may hold ${variables}.
[[nodiscard]] std::string literal_in_template(const Setting& origin, std::string_view text);

}  // namespace outfall::importing
