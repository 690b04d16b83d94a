#include "cli/command.h"

#include "config/flags.h"

namespace outfall::cli {

std::vector<std::string> Arguments::texts(const Option& option) const {
  const auto found = flags.find(option.name);
  return found == flags.end() ? std::vector<std::string>() : found->second;
}

Setting Arguments::operator[](const Option& option) const {
  return flags.contains(option.name) ? read_flag(option, texts(option)) : Setting();
}

StoreOptions Arguments::login() const {
  Setting options{.kind = Setting::Kind::map};
  for (const Option& option : {user_flag, kerberos_option, tls_option}) {
    if (Setting given = (*this)[option]) options.items.push_back(std::move(given));
  }
  return login_of(options);
}

}  // namespace outfall::cli
