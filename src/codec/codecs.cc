#include "codec/codecs.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "base/fail.h"
#include "codec/builtin.h"
#include "outfall/plugin.h"

namespace outfall {
namespace {

std::string lzo_plugin_path() {
  // This code is in the program, which the loader knows only by the name that it was started with, or in
  // the shared library.
  Dl_info ignored;
  link_map* self = nullptr;
  dladdr1(reinterpret_cast<void*>(&lzo_plugin_path), &ignored, reinterpret_cast<void**>(&self),
          RTLD_DL_LINKMAP);
  const auto directory =
      std::filesystem::canonical(*self->l_name != '\0' ? self->l_name : "/proc/self/exe").parent_path();
  const auto installed = directory / "../lib/outfall/outfall-lzo.so";
  const auto beside = directory / "outfall-lzo.so";
  return !exists(beside) && exists(installed) ? installed : beside;
}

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
    load_plugin(lzo_plugin_path(), registry);
  } catch (const std::runtime_error& error) {
    registry.codecs.push_back(missing_codec("lzo", ".lzo_deflate", error.what()));
    registry.codecs.push_back(missing_codec("lzop", ".lzo", error.what()));
  }
}

}  // namespace outfall
