#include "connectors/files/content_options.h"

#include "connectors/files/encoding.h"

namespace outfall::files {

std::vector<Option> ContentOptions::declare_after(std::vector<Option> others) {
  others.push_back({.name = "encoding",
                    .help = "The files' text encoding, such as GBK, UTF-16 or Latin-1, to convert to UTF-8; "
                            "by default bytes stay as they are"});
  others.push_back({.name = "max_expansion",
                    .fallback = "200",
                    .help = "How many times its size a compressed file may expand to, once past 512 MB"});
  others.push_back(
      {.name = "keep",
       .shape = Option::Shape::list,
       .help = "What stays part of a record: cr, before a line feed, and bom, a byte order mark"});
  return others;
}

ContentOptions ContentOptions::read(const Setting& given) {
  ContentOptions options{.encoding = given["encoding"] ? read_encoding(given["encoding"]) : "",
                         .max_expansion = static_cast<std::uint64_t>(given["max_expansion"].integer(1))};
  for (const Setting& kept : given["keep"].list())
    (kept.choice({"cr", "bom"}) == 0 ? options.keeps_cr : options.keeps_bom) = true;
  return options;
}

}  // namespace outfall::files
