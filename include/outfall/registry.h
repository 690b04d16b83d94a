#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "outfall/bolt.h"
#include "outfall/codec.h"
#include "outfall/options.h"
#include "outfall/policies.h"
#include "outfall/spout.h"

namespace outfall {

class Shuffle;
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

// A kind of policy that the file sink can name. `make` gets its own options, which have been through
// `apply_options`, and all of the sink's.
template <class Policy>
struct PolicyType {
  std::string name;
  std::string help;
  std::vector<Option> options;
  std::function<std::unique_ptr<Policy>(const Setting& options, const Setting& sink)> make;
};

// A `make` for a class whose constructor takes both settings, the first, or neither.
template <class T>
[[nodiscard]] std::unique_ptr<T> make_policy(const Setting& options, const Setting& sink) {
  if constexpr (std::is_constructible_v<T, const Setting&, const Setting&>) {
    return std::make_unique<T>(options, sink);
  } else if constexpr (std::is_constructible_v<T, const Setting&>) {
    return std::make_unique<T>(options);
  } else {
    return std::make_unique<T>();
  }
}

// Refuses an unknown name with the nearest known one, and a name that two types have.
[[nodiscard]] std::size_t find_name(const std::vector<std::string>& names, const Setting& name);

template <class Type>
[[nodiscard]] const Type& find_type(const std::vector<Type>& types, const Setting& name) {
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const Type& type : types) names.push_back(type.name);
  return types[find_name(names, name)];
}

// Everything that can be chosen by name. Built-in parts and plug-ins add themselves in the same way.
struct Registry {
  std::vector<SpoutType> spouts;
  std::vector<BoltType> bolts;
  std::vector<CodecType> codecs;
  std::vector<GroupingType> groupings;
  std::vector<PolicyType<RecordFormat>> formats;
  std::vector<PolicyType<Partitioner>> partitioners;
  std::vector<PolicyType<FileNameFormat>> file_names;
  std::vector<PolicyType<RotationPolicy>> rotations;
  std::vector<PolicyType<SyncPolicy>> syncs;
  std::vector<PolicyType<RotationAction>> actions;
  // For writing with those of `codecs` that declare their options, in place of a level.
  std::vector<PolicyType<Codec>> codecs_with_options;
  // Each is named after the scheme of its URLs.
  std::vector<ComponentType<Shuffle>> shuffles;

  // Each adds the class T, to be chosen in a sink's options as NAME or {type: NAME, OPTION: VALUE, ...}.
  template <class T>
  void add_format(std::string name, std::vector<Option> options = {}, std::string help = {}) {
    formats.push_back({std::move(name), std::move(help), std::move(options), make_policy<T>});
  }
  template <class T>
  void add_partitioner(std::string name, std::vector<Option> options = {}, std::string help = {}) {
    partitioners.push_back({std::move(name), std::move(help), std::move(options), make_policy<T>});
  }
  template <class T>
  void add_file_name(std::string name, std::vector<Option> options = {}, std::string help = {}) {
    file_names.push_back({std::move(name), std::move(help), std::move(options), make_policy<T>});
  }
  template <class T>
  void add_rotation(std::string name, std::vector<Option> options = {}, std::string help = {}) {
    rotations.push_back({std::move(name), std::move(help), std::move(options), make_policy<T>});
  }
  template <class T>
  void add_sync(std::string name, std::vector<Option> options = {}, std::string help = {}) {
    syncs.push_back({std::move(name), std::move(help), std::move(options), make_policy<T>});
  }
  template <class T>
  void add_action(std::string name, std::vector<Option> options = {}, std::string help = {}) {
    actions.push_back({std::move(name), std::move(help), std::move(options), make_policy<T>});
  }
  // Files are read back with its options at their defaults, so none may be required.
  template <class T>
  void add_codec(std::string name, std::string extension, std::vector<Option> options = {}) {
    codecs.push_back({name, std::move(extension), [options](std::optional<int>) {
                        return make_policy<T>(apply_options({}, options), {});
                      }});
    codecs_with_options.push_back({std::move(name), {}, std::move(options), make_policy<T>});
  }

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
