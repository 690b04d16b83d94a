#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "outfall/bolt.h"
#include "outfall/codec.h"
#include "outfall/options.h"
#include "outfall/spout.h"

namespace outfall {

struct Registry;

// A kind of component that a topology can name. `make` gets options that have been through
// `apply_options`, and a registry that outlives what it makes.
template <class Component>
struct ComponentType {
  std::string name;
  std::string help;
  std::vector<Option> options;
  std::function<std::shared_ptr<Component>(const Setting& options, const Registry& registry)> make;
  // For spouts: the options that `outfall land` should take from this SOURCE, if it is of this kind.
  std::function<std::optional<Setting>(std::string_view url)> from_url;
};

using SpoutType = ComponentType<Source>;
using BoltType = ComponentType<Operator>;

struct GroupingType {
  std::string name;
  CustomGrouping choose;
};

// Everything that can be chosen by name. Built-in parts and plug-ins add themselves in the same way.
struct Registry {
  std::vector<SpoutType> spouts;
  std::vector<BoltType> bolts;
  std::vector<CodecType> codecs;
  std::vector<GroupingType> groupings;

  // An unknown name is refused with the nearest known one.
  [[nodiscard]] const SpoutType& spout_type(const Setting& name) const;
  [[nodiscard]] const BoltType& bolt_type(const Setting& name) const;
  [[nodiscard]] const CodecType& codec_type(const Setting& name) const;
  // The codec that a file name's extension stands for, in any letter case; null if none.
  [[nodiscard]] const CodecType* codec_of_file(std::string_view file_name) const;

  [[nodiscard]] std::shared_ptr<Source> make_source(const Setting& type, const Setting& options) const;
  [[nodiscard]] std::shared_ptr<Operator> make_operator(const Setting& type, const Setting& options) const;
};

}  // namespace outfall
