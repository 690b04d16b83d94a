#include "connectors/parse/first_line.h"

#include "base/fail.h"
#include "connectors/parse/record_parser.h"
#include "store/store.h"

namespace outfall::parse {

std::optional<std::string> read_first_line(const std::string& url, const ParseOptions& options) {
  if (url.find("://") == std::string::npos) return {};
  const Blocking blocking;
  const Location file = open_store(url, {.user = options.user});
  std::unique_ptr<Reader> reader;
  if (!unless(Error::Kind::not_found, [&] { reader = file.store->open(file.path, 0); })) {
    fail(Error::Kind::superseded, "{} was moved before its header could be read", url);
  }
  if (const CodecType* codec = options.registry->codec_of_file(file.path)) {
    reader = codec->make({})->decompress(std::move(reader));
  }

  constexpr std::size_t step = 16 << 10;
  Buffer text;
  for (std::size_t start = 0; text.size() < header_reach;) {
    const std::size_t got = reader->read(text.room(step), step);
    text.resize(text.size() + got);
    if (got == 0) text.push_back('\n');
    for (std::size_t end = 0; (end = text.view().find('\n', start)) != std::string::npos; start = end + 1) {
      const std::string_view line = bare_line(text.view().substr(start, end - start));
      if (!options.is_blank(line)) return std::string(line);
    }
    if (got == 0) break;
  }
  return {};
}

}  // namespace outfall::parse
