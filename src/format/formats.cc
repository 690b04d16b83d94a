#include "format/formats.h"

#include "format/lines.h"

namespace outfall {

FormatChoice choose_format(const Setting& format, const Setting& newlines) {
  Setting options{.kind = Setting::Kind::map};
  if (format.kind == Setting::Kind::map) {
    options = apply_options(format,
                            {{.name = "type", .help = "the format's name", .required = true}, {"newlines"}});
  }
  static_cast<void>((format.kind == Setting::Kind::map ? options["type"] : format).choice({"lines"}));
  const bool keep = (options["newlines"] ? options["newlines"] : newlines).choice({"escape", "keep"}) == 1;
  return {".txt", {"value"}, [keep](TaskContext& context) {
            return std::make_unique<LinesFormat>(context, keep);
          }};
}

}  // namespace outfall
