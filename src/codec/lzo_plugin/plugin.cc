#include "outfall/plugin.h"

#include <lzo/lzoconf.h>

#include "codec/levels.h"
#include "codec/lzo_plugin/lzo.h"

namespace outfall {
namespace {

constexpr Levels levels{.usual = 1, .highest = 9};

void add_lzo_codecs(Registry& registry) {
  if (lzo_init() != LZO_E_OK)
    fail(Error::Kind::usage, "liblzo2 is not the one that the plug-in was built for");
  registry.codecs.push_back({"lzo", ".lzo_deflate", [](std::optional<int> level) {
                               return std::make_shared<HadoopBlockCodec>(
                                   std::make_shared<Lzo>(levels.choose("lzo", level)));
                             }});
  registry.codecs.push_back(
      {"lzop", ".lzo", [](std::optional<int> level) { return make_lzop(levels.choose("lzop", level)); }});
}

}  // namespace
}  // namespace outfall

OUTFALL_PLUGIN(outfall::add_lzo_codecs);
