#include "format/chosen.h"

namespace outfall {

const Setting& type_in(const Setting& choice) {
  if (choice.kind != Setting::Kind::map) return choice;
  if (!choice["type"]) choice.refuse("needs 'type'");
  return choice["type"];
}

Setting with_type(std::string type, std::string key, Setting value) {
  value.key = std::move(key);
  return {.kind = Setting::Kind::map,
          .where = value.where,
          .items = {Setting::of_text("type", std::move(type), value.where), value}};
}

Setting options_in(const Setting& choice, std::vector<Option> declared, const std::vector<Option>& common) {
  Setting given{.kind = Setting::Kind::map, .where = choice.where, .items = choice.items};
  std::erase_if(given.items, [](const Setting& entry) { return entry.key == "type"; });
  declared.insert(declared.end(), common.begin(), common.end());
  if (declared.empty() && !given.items.empty()) {
    given.items.front().refuse("'" + type_in(choice).value + "' has no options");
  }
  return apply_options(given, declared);
}

}  // namespace outfall
