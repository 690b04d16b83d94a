#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "import/flume_agent.h"
#include "import/java.h"

namespace outfall::importing {
namespace {

// A bolt that takes the flow, which then comes from it.
Part& add_step(const Section& step, const std::string& suffix, const char* type, Flow& flow, Draft& draft) {
  Part bolt{.name = draft.free_name(flow.from + '-' + suffix), .origin = step.origin()};
  bolt.add("type", type).add("input", flow.from);
  flow.from = bolt.name;
  return draft.bolts.emplace_back(std::move(bolt));
}

Setting negated(Setting condition) {
  const Setting origin = condition;
  condition.key = "not";
  return map_at(origin, "where", {std::move(condition)});
}

void add_regex_filter(Section& filter, Flow& flow, Draft& draft) {
  const Setting regex = filter.take("regex", ".*");
  const Setting matches =
      map_at(regex, "where",
             {text_at(regex, "field", "value"), text_at(regex, "matches", re2_pattern(regex, true))});
  add_step(filter, filter.name(), "filter", flow, draft)
      .add(filter.flag("excludeEvents", false) ? negated(matches) : matches);
}

void add_regex_extractor(Section& extractor, Flow& flow, Agent& agent) {
  const Setting regex = extractor.require("regex");
  std::vector<std::string> fields;
  bool is_read = false;
  for (Section& serializer : extractor.listed("serializers")) {
    const Setting name = serializer.require("name");
    Header header{Header::Kind::field, fmt::format("{}_{}", extractor.name(), name.value)};
    if (std::ranges::count(fields, header.text) > 0) name.refuse("names a header twice");
    fields.push_back(header.text);
    if (!agent.read_headers.contains(name.value)) continue;
    is_read = true;
    if (serializer.is("", "interceptor.RegexExtractorInterceptorMillisSerializer")) {
      header.time_format = time_escapes(serializer.require("pattern"), true);
    } else if (serializer.origin() &&
               !serializer.is("default", "interceptor.RegexExtractorInterceptorPassThroughSerializer")) {
      serializer.origin().refuse("a serializer of your own is Java code, which cannot be translated");
    }
    if (!flow.headers.insert_or_assign(name.value, header).second) {
      agent.draft.check(
          name,
          fmt::format("A record that '{}' does not match now has no '{}', where Flume kept the earlier one",
                      extractor.name(), name.value));
    }
  }
  if (!is_read) {
    agent.draft.top.comments.push_back(
        fmt::format("The interceptor '{}' is left out, as nothing reads its headers.", extractor.name()));
    return;
  }
  add_step(extractor, extractor.name(), "extract", flow, agent.draft)
      .add(text_at(regex, "pattern", re2_pattern(regex, true)))
      .add(list_at(regex, "into", fields));
}

void remove_headers(Section& remover, Flow& flow) {
  for (const char* key : {"matching", "fromListSeparator"}) {
    if (const Setting given = remover.take(key))
      given.refuse("cannot be translated; list the headers in fromList, with commas");
  }
  flow.headers.erase(remover.take("withName").value);
  for (const std::string& name : split(remover.take("fromList").value, ','))
    flow.headers.erase(std::string(trim(name)));
}

// `in` would take 007 for 7.
Setting one_of(const Setting& origin, const std::string& field, std::vector<std::string> values) {
  const bool has_number = std::ranges::any_of(values, [](const std::string& value) {
    return value.empty() || std::isalpha(static_cast<unsigned char>(value[0])) == 0;
  });
  if (!has_number)
    return map_at(origin, "where", {text_at(origin, "field", field), list_at(origin, "in", values)});
  for (std::string& value : values) value = fmt::format("\\Q{}\\E", value);
  return map_at(
      origin, "where",
      {text_at(origin, "field", field), text_at(origin, "matches", "^(" + join(values, "|") + ")$")});
}

std::map<std::string, Flow> multiplex(Section& selector, const std::vector<std::string>& channels,
                                      const Flow& flow, Draft& draft) {
  const Setting name = selector.take("header", "flume.selector.header");
  const Setting fallback = selector.take("default");
  const Setting mapping = selector.take_below("mapping");
  const Setting optional = selector.take_below("optional");
  const auto names = [](const Setting& list, const std::string& channel) {
    return std::ranges::count(words_in(list.value), channel) > 0;
  };
  const auto gets = [&](const std::string& channel, const std::string& value) {
    return names(mapping[value] ? mapping[value] : fallback, channel) || names(optional[value], channel);
  };
  std::set<std::string> values;
  for (const Setting* map : {&mapping, &optional}) {
    for (const Setting& entry : map->items) values.insert(entry.key);
  }

  const auto found = flow.headers.find(name.value);
  const Header header = found == flow.headers.end() ? Header() : found->second;
  if (header.kind == Header::Kind::arrival || !header.time_format.empty())
    name.refuse("a time cannot choose a channel");
  if (header.text.find("${") != std::string::npos)
    name.refuse("its value is needed; give the variable with --set NAME=VALUE");
  std::map<std::string, Flow> flows;
  for (const std::string& channel : channels) {
    if (header.kind == Header::Kind::constant) {
      if (gets(channel, header.text)) flows[channel] = flow;
      continue;
    }
    // The values that go the other way than those that the selector does not name.
    const bool by_default = names(fallback, channel);
    std::vector<std::string> others;
    std::ranges::copy_if(values, std::back_inserter(others),
                         [&](const std::string& value) { return gets(channel, value) != by_default; });
    if (by_default || !others.empty()) flows[channel] = flow;
    if (others.empty()) continue;
    const Setting condition = one_of(name, header.text, others);
    add_step(selector, channel, "filter", flows[channel], draft)
        .add(by_default ? negated(condition) : condition);
  }
  return flows;
}

}  // namespace

void apply_interceptor(Section interceptor, Flow& flow, Agent& agent) {
  const auto is = [&](std::string_view alias, std::string_view name) {
    return interceptor.is(alias, fmt::format("interceptor.{}Interceptor$Builder", name));
  };
  const auto sets = [&](const std::string& header, bool preserves) {
    return !(interceptor.flag("preserveExisting", preserves) && flow.headers.contains(header));
  };
  if (is("timestamp", "Timestamp")) {
    const std::string name = interceptor.take("headerName", "timestamp").value;
    if (sets(name, false)) flow.headers[name] = {Header::Kind::arrival};
  } else if (is("static", "Static")) {
    const std::string name = interceptor.take("key", "key").value;
    const std::string value = interceptor.take("value", "value").value;
    if (!sets(name, true)) {
      if (name == "key" && flow.from_kafka && agent.read_headers.contains(name))
        interceptor.origin().refuse(
            "sets 'key' only where a record has none, which cannot be translated; set preserveExisting = "
            "false");
    } else {
      flow.headers[name] = {.text = value};
    }
  } else if (is("host", "Host")) {
    const std::string name = interceptor.take("hostHeader", "host").value;
    const char* which = interceptor.flag("useIP", true) ? "ip" : "fqdn";
    if (sets(name, false) && agent.read_headers.contains(name))
      flow.headers[name] = {.text = name_of_machine(interceptor.origin(), which, agent.draft)};
  } else if (is("regex_filter", "RegexFiltering")) {
    add_regex_filter(interceptor, flow, agent.draft);
  } else if (is("regex_extractor", "RegexExtractor")) {
    add_regex_extractor(interceptor, flow, agent);
  } else if (is("remove_header", "RemoveHeader")) {
    remove_headers(interceptor, flow);
  } else {
    if (!interceptor.origin()) interceptor.require("type");
    interceptor.origin().refuse(
        fmt::format("the interceptor '{}' cannot be translated; only timestamp, static, host, regex_filter, "
                    "regex_extractor and remove_header can. A bolt can do its work",
                    interceptor.origin().value));
  }
  interceptor.finish(agent.draft.top, "");
}

std::map<std::string, Flow> apply_selector(Section selector, const std::vector<std::string>& channels,
                                           const Flow& flow, Agent& agent) {
  std::map<std::string, Flow> flows;
  if (selector.is("multiplexing", "channel.MultiplexingChannelSelector")) {
    flows = multiplex(selector, channels, flow, agent.draft);
  } else if (!selector.origin() || selector.is("replicating", "channel.ReplicatingChannelSelector")) {
    for (const std::string& channel : channels) flows[channel] = flow;
  } else {
    selector.origin().refuse("only the replicating and the multiplexing selector can be translated");
  }
  selector.finish(agent.draft.top, "optional");
  return flows;
}

}  // namespace outfall::importing
