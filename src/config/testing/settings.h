#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/text.h"
#include "outfall/error.h"
#include "outfall/options.h"

namespace outfall {

// A tree on one line, such as {a: 'x', b: ['y', ~]}.
inline std::string show(const Setting& setting) {
  if (!setting) return "~";
  if (setting.kind == Setting::Kind::text) return "'" + setting.value + "'";
  const bool map = setting.kind == Setting::Kind::map;
  std::vector<std::string> items;
  items.reserve(setting.items.size());
  for (const Setting& item : setting.items) items.push_back(map ? item.key + ": " + show(item) : show(item));
  return (map ? "{" : "[") + join(items, ", ") + (map ? "}" : "]");
}

// The message of the usage Error that `action` must throw.
template <class Action>
std::string refusal(Action action) {
  try {
    (void)action();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), Error::Kind::usage) << error.what();
    return error.what();
  }
  ADD_FAILURE() << "it was accepted";
  return {};
}

}  // namespace outfall
