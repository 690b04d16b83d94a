#include "outfall/registry.h"

#include "base/text.h"

namespace outfall {
namespace {

template <class Type>
const Type& find_type(const std::vector<Type>& types, const Setting& name) {
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const Type& type : types) names.push_back(type.name);
  return types[name.choice(names)];
}

}  // namespace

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
