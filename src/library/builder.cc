#include "outfall/builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/flags.h"
#include "config/topology_file.h"
#include "library/built_in.h"

namespace outfall {
namespace {

void relabel(Setting& setting, const std::string& where) {
  setting.where = where;
  for (Setting& item : setting.items) relabel(item, where + ": " + item.key);
}

// An option that is not declared stays text, and is refused later with the nearest right name.
Setting read_options(const std::string& key, const std::string& where, const OptionTexts& texts,
                     const OptionTexts& config, std::vector<Option> declared,
                     const std::vector<Option>& common) {
  declared.insert(declared.end(), common.begin(), common.end());
  Setting map{.kind = Setting::Kind::map, .key = key};
  for (const auto& [name, text] : texts) {
    const auto option = std::ranges::find(declared, name, &Option::name);
    map.items.push_back(option == declared.end() ? Setting::of_text(name, text) : read_flag(*option, {text}));
  }
  Setting& own = map.items.emplace_back(Setting{.kind = Setting::Kind::map, .key = "config"});
  for (const auto& [name, text] : config) own.items.push_back(Setting::of_text(name, text));
  relabel(map, where);
  return map;
}

}  // namespace

Declarer& Declarer::set(const std::string& option, std::string text) {
  options_[option] = std::move(text);
  return *this;
}

Declarer& Declarer::config(const std::string& key, std::string text) {
  config_[key] = std::move(text);
  return *this;
}

Declarer& Declarer::input(Input input) {
  inputs_.push_back(std::move(input));
  return *this;
}

Declarer& Declarer::shuffle(std::string from, std::string stream) {
  return input({std::move(from), std::move(stream), Grouping::shuffle});
}
Declarer& Declarer::local_or_shuffle(std::string from, std::string stream) {
  return input({std::move(from), std::move(stream), Grouping::local_or_shuffle});
}
Declarer& Declarer::global(std::string from, std::string stream) {
  return input({std::move(from), std::move(stream), Grouping::global});
}
Declarer& Declarer::all(std::string from, std::string stream) {
  return input({std::move(from), std::move(stream), Grouping::all});
}
Declarer& Declarer::direct(std::string from, std::string stream) {
  return input({std::move(from), std::move(stream), Grouping::direct});
}
Declarer& Declarer::fields(std::string from, std::vector<std::string> fields, std::string stream) {
  return input({std::move(from), std::move(stream), Grouping::fields, std::move(fields)});
}
Declarer& Declarer::partial_key(std::string from, std::vector<std::string> fields, std::string stream) {
  return input({std::move(from), std::move(stream), Grouping::partial_key, std::move(fields)});
}
Declarer& Declarer::custom(std::string from, CustomGrouping choose, std::string stream) {
  return input({std::move(from), std::move(stream), Grouping::custom, {}, std::move(choose)});
}

TopologyBuilder::TopologyBuilder(std::string name) : registry(built_in_parts()) {
  set("name", std::move(name));
}

std::string TopologyBuilder::own_type() const {
  return fmt::format("own-{}", spouts_.size() + bolts_.size());
}

Declarer& TopologyBuilder::spout(std::string name, std::string type, OptionTexts options) {
  return spouts_.emplace_back(Declarer(std::move(name), std::move(type), std::move(options)));
}

Declarer& TopologyBuilder::bolt(std::string name, std::string type, OptionTexts options) {
  return bolts_.emplace_back(Declarer(std::move(name), std::move(type), std::move(options)));
}

TopologyBuilder& TopologyBuilder::set(const std::string& option, std::string text) {
  options_[option] = std::move(text);
  return *this;
}

TopologyBuilder& TopologyBuilder::config(const std::string& key, std::string text) {
  config_[key] = std::move(text);
  return *this;
}

bool TopologyBuilder::has_state() const {
  return options_.contains("state") || std::ranges::any_of(bolts_, [](const Declarer& bolt) {
           return bolt.options_.at("type") == "files";
         });
}

Topology TopologyBuilder::build() const {
  const auto type_of = [](const Declarer& component) {
    return Setting::of_text("type", component.options_.at("type"), component.name_);
  };
  Setting spouts{.kind = Setting::Kind::map, .key = "spouts"};
  for (const Declarer& spout : spouts_) {
    if (!spout.inputs_.empty()) type_of(spout).refuse("a spout has no inputs");
    spouts.items.push_back(read_options(spout.name_, spout.name_, spout.options_, spout.config_,
                                        registry.spout_type(type_of(spout)).options, spout_options()));
  }
  Setting bolts{.kind = Setting::Kind::map, .key = "bolts"};
  for (const Declarer& bolt : bolts_) {
    bolts.items.push_back(read_options(bolt.name_, bolt.name_, bolt.options_, bolt.config_,
                                       registry.bolt_type(type_of(bolt)).options, bolt_options()));
    // They are set below, since a custom grouping is no text.
    bolts.items.back().items.push_back({.kind = Setting::Kind::list, .key = "input"});
  }
  Setting document = read_options("", "topology", options_, config_, {}, topology_options());
  document.items.push_back(std::move(spouts));
  document.items.push_back(std::move(bolts));

  Topology topology = build_topology(document, registry);
  for (std::size_t i = 0; i < bolts_.size(); ++i) topology.bolts[i].inputs = bolts_[i].inputs_;
  return topology;
}

}  // namespace outfall
