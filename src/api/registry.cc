#include "outfall/registry.h"

#include <algorithm>

#include "base/text.h"

namespace outfall {

std::size_t find_name(const std::vector<std::string>& names, const Setting& name) {
  const std::size_t index = name.choice(names);
  if (std::ranges::count(names, lower_case(name.value), lower_case) > 1) {
    name.refuse("two types are named '" + name.value + "'; give one of them another name");
  }
  return index;
}

const SpoutType& Registry::spout_type(const Setting& name) const { return find_type(spouts, name); }
const BoltType& Registry::bolt_type(const Setting& name) const { return find_type(bolts, name); }
const CodecType& Registry::codec_type(const Setting& name) const { return find_type(codecs, name); }

const CodecType* Registry::codec_of_file(std::string_view file_name) const {
  const std::string name = lower_case(file_name);
  for (const CodecType& codec : codecs) {
    if (name.ends_with(codec.extension)) return &codec;
  }
  return nullptr;
}

std::shared_ptr<Source> Registry::make_source(const Setting& type, const Setting& options) const {
  const SpoutType& found = spout_type(type);
  return found.make(apply_options(options, found.options), *this);
}

std::shared_ptr<Operator> Registry::make_operator(const Setting& type, const Setting& options) const {
  const BoltType& found = bolt_type(type);
  return found.make(apply_options(options, found.options), *this);
}

}  // namespace outfall
