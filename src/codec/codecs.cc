#include "codec/codecs.h"

#include "base/fail.h"
#include "base/modules.h"
#include "codec/builtin.h"
#include "outfall/plugin.h"

namespace outfall {
namespace {

// Keeps the name and the extension known, so that such a file is never taken for plain text.
CodecType missing_codec(const std::string& name, const std::string& extension, const std::string& why) {
  return {name, extension, [name, why](std::optional<int>) -> std::shared_ptr<const Codec> {
            fail(
                Error::Kind::usage,
                "the {} codec needs liblzo2, and outfall-lzo.so beside the program or in ../lib/outfall ({})",
                name, why);
          }};
}

}  // namespace

void register_codecs(Registry& registry) {
  registry.codecs.insert(registry.codecs.end(), {gzip_codec(), deflate_codec(), bzip2_codec(), snappy_codec(),
                                                 lz4_codec(), zstd_codec()});
  try {
    load_plugin(module_path("outfall-lzo.so"), registry);
  } catch (const std::runtime_error& error) {
    registry.codecs.push_back(missing_codec("lzo", ".lzo_deflate", error.what()));
    registry.codecs.push_back(missing_codec("lzop", ".lzo", error.what()));
  }
}

}  // namespace outfall
