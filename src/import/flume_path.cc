#include <fmt/core.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <memory>

#include "base/host.h"
#include "base/text.h"
#include "import/flume_agent.h"
#include "import/java.h"

namespace outfall::importing {
namespace {

// As InetAddress.getLocalHost, which prefers IPv4.
std::string own_address(const Setting& user, int form) {
  const addrinfo wanted{.ai_family = AF_INET};
  addrinfo* found = nullptr;
  if (getaddrinfo(host_name().c_str(), nullptr, &wanted, &found) != 0)
    user.refuse("stands for this machine, whose name has no address; write the value in its place");
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  std::array<char, NI_MAXHOST> name{};
  getnameinfo(found->ai_addr, found->ai_addrlen, name.data(), name.size(), nullptr, 0, form);
  return name.data();
}

bool is_word_character(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

// The NAME of "%{NAME}" or "%[NAME]" at the start of the text, if that is what stands there.
std::string bracketed(std::string_view text, char open, char close) {
  const std::size_t end = text.find(close);
  if (text.size() < 2 || text[1] != open || end == std::string::npos) return {};
  const std::string name(text.substr(2, end - 2));
  const auto fits = [&](char c) { return is_word_character(c) || (open == '{' && (c == '.' || c == '-')); };
  return std::ranges::all_of(name, fits) ? name : "";
}

// Empty for a letter that Flume does not know, and drops.
std::string time_escape(const Setting& pattern, char letter) {
  static const std::map<char, std::string> renamed{
      {'n', "%-m"}, {'e', "%-d"}, {'k', "%-H"}, {'l', "%-I"}, {'D', "%m/%d/%y"}};
  if (letter == 'c') pattern.refuse("%c holds colons, which no name in HDFS can");
  if (letter == 't') pattern.refuse("%t would make a file for each millisecond; use %s, or leave it out");
  if (renamed.contains(letter)) return renamed.at(letter);
  return std::string_view("aAbBdHIjmMpsSyYz").find(letter) == std::string::npos ? ""
                                                                                : std::string{'%', letter};
}

}  // namespace

std::string name_of_machine(const Setting& user, std::string_view which, Draft& draft) {
  if (which != "localhost" && which != "ip" && which != "fqdn")
    user.refuse("%[...] takes localhost, IP or FQDN");
  std::string name =
      which == "localhost" ? host_name() : own_address(user, which == "ip" ? NI_NUMERICHOST : 0);
  draft.check(
      user,
      fmt::format("The agent's host is written as {}, which is this machine. Import on each agent's own",
                  name));
  return name;
}

std::set<std::string> headers_read_by(const Section& sink) {
  std::set<std::string> names;
  const auto is = [&](const char* key, const char* word) {
    return lower_case(sink.rest()[key].value) == word;
  };
  if (!sink.is("hdfs", "sink.hdfs.HDFSEventSink")) return names;
  if (!sink.rest()["hdfs.fileType"] || is("hdfs.fileType", "sequencefile")) names.insert("timestamp");
  const std::string text = sink.rest()["hdfs.path"].value + sink.rest()["hdfs.filePrefix"].value;
  for (std::size_t at = text.find('%'); at != std::string::npos; at = text.find('%', at + 1)) {
    names.insert(bracketed(text.substr(at), '{', '}'));
    if (is_word_character(text[at + 1]) && !is("hdfs.useLocalTimeStamp", "true")) names.insert("timestamp");
  }
  return names;
}

FlumePath::FlumePath(const Setting& path, const Setting& prefix, const Flow& flow, Draft& draft) {
  add(path, flow, draft);
  if (!plain_.ends_with('/')) add_text(path, "/");
  add(prefix, flow, draft);
  add_text(prefix, ".");
  if (templated_.empty()) add_escape(prefix, "");
  if (directory.empty() && path.value.starts_with('/')) directory = "/";
  if (directory.empty() || directory.ends_with(":/"))
    path.refuse("needs a fixed start, before its first escape");

  std::vector<std::string> names = split(templated_, '/');
  file_prefix = names.back();
  names.pop_back();
  std::erase(names, "");
  partition = join(names, "/");
}

void FlumePath::add(const Setting& pattern, const Flow& flow, Draft& draft) {
  for (std::string_view rest = pattern.text(); !rest.empty();) {
    std::size_t size = 2;
    if (rest[0] != '%' || rest.size() == 1) {
      size = std::min(rest.find('%', 1), rest.size());
      add_text(pattern, rest.substr(0, size));
    } else if (const std::string header = bracketed(rest, '{', '}'); !header.empty()) {
      add_header(pattern, header, flow, draft);
      size = header.size() + 3;
    } else if (const std::string machine = bracketed(rest, '[', ']'); !machine.empty()) {
      add_text(pattern, name_of_machine(pattern, lower_case(machine), draft));
      size = machine.size() + 3;
    } else if (!is_word_character(rest[1])) {
      add_text(pattern, "%");
      size = rest[1] == '%' ? 2 : 1;
    } else if (const std::string escape = time_escape(pattern, rest[1]); !escape.empty()) {
      add_escape(pattern, escape);
      uses_time = prefix_varies = true;
    } else {
      draft.check(
          pattern,
          fmt::format("Flume knows no escape %{} and wrote nothing for it, as this topology does", rest[1]));
    }
    rest.remove_prefix(size);
  }
}

void FlumePath::add_header(const Setting& pattern, const std::string& name, const Flow& flow, Draft& draft) {
  const auto found = flow.headers.find(name);
  if (flow.from.empty()) return add_text(pattern, name);
  if (found == flow.headers.end())
    return draft.check(pattern, fmt::format("Nothing sets the header '{}' for '{}', so it stands for nothing",
                                            name, flow.from));
  const Header& header = found->second;
  if (header.kind == Header::Kind::constant) return add_text(pattern, header.text);
  if (header.kind == Header::Kind::arrival || !header.time_format.empty())
    pattern.refuse(fmt::format("%{{{}}} is a time in milliseconds; use time escapes in its place", name));
  add_escape(pattern, '{' + header.text + '}');
  uses_fields = prefix_varies = true;
}

void FlumePath::add_text(const Setting& pattern, std::string_view text) {
  if (text.find('/') != std::string::npos) prefix_varies = false;
  templated_.empty() ? plain_ += text : templated_ += literal_in_template(pattern, text);
}

void FlumePath::add_escape(const Setting& pattern, std::string_view escape) {
  if (templated_.empty()) {
    const std::size_t start = plain_.rfind('/') + 1;
    directory = plain_.substr(0, start == 0 ? 0 : start - 1);
    templated_ = literal_in_template(pattern, std::exchange(plain_, {}).substr(start));
  }
  templated_ += escape;
}

}  // namespace outfall::importing
