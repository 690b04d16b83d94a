#include "engine/retry/retry.h"

#include <algorithm>

#include "base/fail.h"
#include "cli/land.h"
#include "cli/output.h"
#include "cli/state.h"
#include "config/flags.h"
#include "config/plugins.h"
#include "config/topology_file.h"
#include "engine/engine.h"

namespace outfall::cli {
namespace {

// Makes the topology of the `land` that rejected a record, from the flags in its letter and the user's.
class LandAgain {
 public:
  LandAgain(State state, Arguments given, Registry& registry)
      : state_(std::move(state)), given_(std::move(given)), registry_(registry) {
    const std::string url = state_.location.url();
    const std::string usual = fmt::format("/{}/land", ledgers_folder);
    if (url.ends_with(usual)) destination_ = url.substr(0, url.size() - usual.size());
    load_plugins(given_[plugins_option], registry);
  }

  std::optional<Topology> operator()(const RetryPass& pass) const {
    Arguments flags{.flags = pass.land_flags};
    const auto recorded = flags.flags.extract("url");
    if (pass.target.empty()) return {};
    if (recorded.empty() && destination_.empty())
      fail(Error::Kind::usage, "{} is the state of a topology; name its file", state_.location.url());
    if (recorded.empty() && given_.flags.empty()) {
      fail(Error::Kind::usage,
           "an earlier release rejected these records, and did not keep the flags of its `land`; give those, "
           "or "
           "--format lines if it had none");
    }
    for (const auto& [name, texts] : given_.flags) flags.flags[name] = texts;
    for (const auto& [name, texts] : flags.flags) {
      if (texts.empty())
        fail(Error::Kind::usage, "the `land` had {}, which no state keeps; give it again", flag_name(name));
    }
    std::erase_if(flags.flags, [](const auto& flag) { return flag.second.back().empty(); });
    flags.flags.erase(plugins_option.name);
    flags.flags["state"] = {state_.location.url()};
    return land_topology(spout_named(pass.source),
                         destination_.empty() ? recorded.mapped().at(0) : destination_, flags, registry_);
  }

 private:
  [[nodiscard]] Setting spout_named(const std::string& name) const {
    const auto source = std::ranges::find(state_.sources, name, &NamedSource::name);
    if (source == state_.sources.end()) fail(Error::Kind::failed, "the ledger has no source '{}'", name);
    Setting spout = Setting::of_address(source->address);
    std::erase_if(spout.items,
                  [](const Setting& option) { return option.key == "user" || option.key == "tls"; });
    // No source is asked, so none needs the password that its address withholds.
    for (Setting& option : spout.items) {
      constexpr std::string_view withheld = ":***";
      if (const std::size_t at = option.value.find(withheld); at != std::string::npos)
        option.value.erase(at, withheld.size());
    }
    spout.items.push_back(Setting::of_text("type", spout.key = name));
    return spout;
  }

  State state_;
  Arguments given_;
  Registry& registry_;
  std::string destination_;  // Empty if the state is kept elsewhere.
};

RetryResult retry_topology(const Arguments& arguments, Registry& registry) {
  for (const auto& [name, texts] : arguments.flags) {
    if (name != set_flag.name)
      fail(Error::Kind::usage, "{}: is for the destination of a land; mend the topology file",
           flag_name(name));
  }
  Topology topology = read_topology(arguments.operands[0], arguments.texts(set_flag), registry);
  const Location state = open_store(topology.state, state_login(topology));
  require_ledger(state, topology);
  return retry_letters(
      state, [&](const RetryPass& /*pass*/) { return topology; }, registry);
}

RetryResult retry_land(const Arguments& arguments, Registry& registry) {
  const State state = read_state(arguments, registry);
  return retry_letters(state.location, LandAgain(state, arguments, registry), registry);
}

Exit retry(const Arguments& arguments, Registry& registry) {
  const Location place = open_store(arguments.operands[0], arguments.login());
  const std::optional<FileInfo> info = place.store->stat(place.path);
  const RetryResult result =
      info && !info->directory ? retry_topology(arguments, registry) : retry_land(arguments, registry);
  tell(result.taken + result.left == 0 ? "Nothing to retry."
                                       : fmt::format("Retried {}.", count_of(result.taken, "record")));
  if (result.rejected > 0) tell(fmt::format("  rejected again: {}", result.rejected));
  if (result.left > 0) tell(fmt::format("  left as they were, as the warnings say: {}", result.left));
  if (result.outstanding > 0)
    tell(fmt::format("Still rejected: {}.", count_of(result.outstanding, "record")));
  return result.rejected + result.left > 0 ? Exit::rejected : Exit::done;
}

}  // namespace

Command retry_command(const Registry& registry) {
  return {
      .name = "retry",
      .summary = "Send rejected records through the mended topology, exactly once",
      .operands = {"STATE"},
      .details =
          "STATE is the mended topology file, or the destination or state of a land. A land is repeated with "
          "the flags that it had, except for those given here; an empty value takes one away. A record goes "
          "only to the bolts that lack it, and what fails is rejected again. This is safe beside running "
          "workers.",
      .flags = {{"Options", {set_flag}}, {"Options for a land", shaping_flags(registry)}},
      .examples = {"outfall retry access-logs.yaml", "outfall retry ./lake --parse csv --encoding GBK"},
      .run = retry};
}

}  // namespace outfall::cli
