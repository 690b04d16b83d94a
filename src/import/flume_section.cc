#include "import/flume_section.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace outfall::importing {
namespace {

void refuse_unusable(const Setting& given) {
  if (given.value.find("${") != std::string::npos)
    given.refuse("its value is needed to translate it; give the variable with --set NAME=VALUE");
  if (given.value.find('#') != std::string::npos)
    given.refuse("to Flume the # is part of the value; put the comment on a line of its own");
}

}  // namespace

Section::Section(std::string name, Setting keys, Draft& draft)
    : name_(std::move(name)), keys_(std::move(keys)), origin_(take("type")), draft_(&draft) {
  if (!origin_) origin_.where = keys_.items.empty() ? keys_.where : keys_.items.front().where;
}

bool Section::is(std::string_view alias, std::string_view java_class) const {
  return origin_ && (lower_case(origin_.value) == alias ||
                     origin_.value == fmt::format("org.apache.flume.{}", java_class));
}

Setting Section::take(std::string_view key) {
  Setting found = keys_[key];
  std::erase_if(keys_.items, [&](const Setting& entry) { return entry.key == key; });
  return found;
}

Setting Section::take(std::string_view key, const std::string& fallback) {
  const Setting given = take(key);
  return given ? given : text_at(origin_, std::string(key), fallback);
}

Setting Section::require(std::string_view key) {
  Setting given = take(key);
  if (!given) origin_.refuse(fmt::format("'{}' has no {}, which Flume needs too", name_, key));
  return given;
}

bool Section::flag(std::string_view key, bool fallback) {
  const Setting given = take(key);
  if (!given || !draft_->attempt([&] { refuse_unusable(given); })) return fallback;
  const std::string word = lower_case(given.value);
  if (word != "true" && word != "false")
    draft_->check(given,
                  fmt::format("Flume took {} = {} for false, and so does this topology", key, given.value));
  return word == "true";
}

std::int64_t Section::number(std::string_view key, std::int64_t fallback) {
  const Setting given = take(key);
  draft_->attempt([&] {
    refuse_unusable(given);
    if (given) fallback = given.integer(INT32_MIN);
  });
  return fallback;
}

Setting Section::take_below(const std::string& prefix) {
  Setting below = map_at(origin_, prefix, {});
  const auto taken = std::ranges::stable_partition(
      keys_.items, [&](const Setting& entry) { return !entry.key.starts_with(prefix + '.'); });
  for (Setting& entry : taken) below.items.emplace_back(std::move(entry)).key.erase(0, prefix.size() + 1);
  keys_.items.erase(taken.begin(), taken.end());
  return below;
}

Section Section::section(const std::string& prefix, const std::string& name, const Setting& named_at) {
  return {name, map_at(named_at, name, take_below(prefix).items), *draft_};
}

std::vector<Section> Section::listed(const std::string& key) {
  const Setting list = take(key);
  std::vector<Section> sections;
  if (!draft_->attempt([&] { refuse_unusable(list); })) return sections;
  for (const std::string& name : words_in(list.value)) {
    if (std::ranges::count(sections, name, &Section::name) == 0)
      sections.push_back(section(fmt::format("{}.{}", key, name), name, list));
  }
  return sections;
}

void Section::finish(Part& part, std::string_view tuning, std::vector<std::string> dropped) {
  const std::vector<std::string> known = words_in(tuning);
  for (const Setting& entry : std::exchange(keys_.items, {})) {
    if (std::ranges::count(known, entry.key) > 0) {
      dropped.push_back(entry.key);
    } else {
      draft_->check(entry, fmt::format("Flume has no setting '{}' for '{}' and ignored it, so it is left out",
                                       entry.key, name_));
    }
  }
  part.note_dropped(dropped);
}

std::vector<std::string> words_in(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '\t', ' ');
  std::vector<std::string> words = split(spaced, ' ');
  std::erase(words, "");
  return words;
}

}  // namespace outfall::importing
