#include "base/modules.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

namespace outfall {

std::string module_path(const std::string& file_name) {
  // This code is in the program, which the loader knows only by the name that it was started with, or in
  // the shared library.
  static const char here = 0;
  Dl_info ignored;
  link_map* self = nullptr;
  dladdr1(&here, &ignored, reinterpret_cast<void**>(&self), RTLD_DL_LINKMAP);
  const auto directory =
      std::filesystem::canonical(*self->l_name != '\0' ? self->l_name : "/proc/self/exe").parent_path();
  const auto installed = directory / "../lib/outfall" / file_name;
  const auto beside = directory / file_name;
  return !exists(beside) && exists(installed) ? installed : beside;
}

}  // namespace outfall
