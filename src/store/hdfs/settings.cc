#include "store/hdfs/settings.h"

#include <charconv>

#include "base/fail.h"
#include "base/host.h"
#include "base/text.h"

namespace outfall::hdfs {
namespace {

constexpr std::uint16_t default_port = 8020;

[[noreturn]] void refuse(std::string_view name, std::string_view value, std::string_view expected) {
  fail(Error::Kind::usage, "Hadoop's {} is '{}': expected {}", name, value, expected);
}

// Sizes may end in k, m, g or t.
std::optional<std::int64_t> number(const Configuration& configuration, const std::string& name,
                                   std::int64_t least, std::int64_t most) {
  const auto text = configuration.get(name);
  if (!text || text->empty()) return std::nullopt;
  const std::size_t unit = std::string_view("kmgt").find(lower_case(*text).back());
  const bool has_unit = unit != std::string_view::npos;
  const std::int64_t scale = has_unit ? std::int64_t{1} << (10 * (unit + 1)) : 1;
  const auto count = parse_integer(text->substr(0, text->size() - (has_unit ? 1 : 0)));
  if (!count || *count < least || *count > most / scale) {
    refuse(name, *text, fmt::format("a number from {} to {}", least, most));
  }
  return *count * scale;
}

// To Hadoop, zero and below mean waiting for ever, which we never do.
void read_timeout(const Configuration& configuration, const std::string& name,
                  std::chrono::milliseconds& timeout) {
  if (const auto ms = number(configuration, name, -1, INT32_MAX); ms > 0) {
    timeout = std::chrono::milliseconds(*ms);
  }
}

// Each of the `known` letters stands for one of the `values`.
std::optional<std::uint32_t> bits_of(std::string_view letters, std::string_view known,
                                     const std::vector<std::uint32_t>& values) {
  std::uint32_t bits = 0;
  for (const char letter : letters) {
    const std::size_t index = known.find(letter);
    if (index == std::string_view::npos) return std::nullopt;
    bits |= values[index];
  }
  return bits;
}

// Octal bits to clear, or the bits to keep as in u=rwx,g=rx,o=.
std::optional<std::uint32_t> parse_umask(const std::string& text) {
  std::uint32_t mask = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, mask, 8).ptr == end) return mask & 0777;
  mask = 0777;
  for (const std::string& clause : split(text, ',')) {
    const std::vector<std::string> sides = split(trim(clause), '=');
    const auto who = bits_of(sides.front(), "ugoa", {0100, 010, 01, 0111});
    const auto what = bits_of(sides.back(), "rwx", {4, 2, 1});
    if (sides.size() != 2 || !who || !what) return std::nullopt;
    mask &= ~(*who * *what);
  }
  return mask;
}

net::Address parse_address(std::string_view text) {
  if (text.find('@') != std::string_view::npos) {
    fail(Error::Kind::usage, "an HDFS URL holds no user or password: set the 'user' option instead");
  }
  // An IPv6 address is in brackets.
  const std::size_t colon = text.find(':', text.starts_with('[') ? text.find(']') : 0);
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const auto port = colon == std::string_view::npos ? default_port : parse_integer(text.substr(colon + 1));
  if (host.empty() || !port || *port < 1 || *port > UINT16_MAX) {
    fail(Error::Kind::usage, "'{}' is not a NameNode's address: expected HOST or HOST:PORT", text);
  }
  return {lower_case(host), static_cast<std::uint16_t>(*port)};
}

std::string default_authority(const Configuration& configuration) {
  constexpr std::string_view scheme = "hdfs://";
  const std::string url = configuration.get("fs.defaultFS").value_or("");
  if (!url.starts_with(scheme)) {
    fail(Error::Kind::usage,
         "the URL names no NameNode, nor does fs.defaultFS in HADOOP_CONF_DIR: write hdfs://HOST:PORT/PATH");
  }
  return split(url.substr(scheme.size()), '/').front();
}

// Empty if there is no such name service.
std::vector<net::Address> namenodes_of(const Configuration& configuration, const std::string& service) {
  const std::string prefix = "dfs.namenode.rpc-address." + service;
  std::vector<net::Address> addresses;
  if (const auto ids = configuration.get("dfs.ha.namenodes." + service)) {
    for (const std::string& id : split(*ids, ',')) {
      if (trim(id).empty()) continue;
      const std::string name = fmt::format("{}.{}", prefix, trim(id));
      const auto address = configuration.get(name);
      if (!address) fail(Error::Kind::usage, "Hadoop's configuration lacks {}", name);
      addresses.push_back(parse_address(*address));
    }
  } else if (const auto address = configuration.get(prefix)) {
    addresses.push_back(parse_address(*address));
  }
  return addresses;
}

std::string default_user() {
  if (auto user = environment("HADOOP_USER_NAME"); user && !user->empty()) return *user;
  if (auto login = login_name()) return *login;
  fail(Error::Kind::usage,
       "this account has no name to give HDFS: set the 'user' option or HADOOP_USER_NAME");
}

bool is_set_to(const Configuration& configuration, const std::string& name, std::string_view word) {
  return lower_case(configuration.get(name).value_or("")) == word;
}

net::Strength read_strength(const Configuration& configuration, const std::string& name) {
  const std::string text = configuration.get(name).value_or("");
  if (text.empty()) return {};
  net::Strength accepted{.least = net::privacy.most, .most = 0};
  for (const std::string& word : split(lower_case(text), ',')) {
    const std::string_view level = trim(word);
    if (level != "authentication" && level != "integrity" && level != "privacy")
      refuse(name, text, "some of authentication, integrity and privacy");
    const net::Strength one = level == "privacy"     ? net::privacy
                              : level == "integrity" ? net::Strength{1, 1}
                                                     : net::Strength{0, 0};
    accepted = {std::min(accepted.least, one.least), std::max(accepted.most, one.most)};
  }
  return accepted;
}

std::optional<Kerberos> read_kerberos(const Configuration& configuration, const StoreOptions& options) {
  if (options.principal.empty() && options.keytab.empty() &&
      !is_set_to(configuration, "hadoop.security.authentication", "kerberos")) {
    return {};
  }
  Kerberos kerberos{
      .user = {with_host(options.principal, host_name()), options.keytab},
      .namenode_principal = configuration.get("dfs.namenode.kerberos.principal").value_or(""),
      .namenode_pattern = configuration.get("dfs.namenode.kerberos.principal.pattern").value_or(""),
      .rpc = read_strength(configuration, "hadoop.rpc.protection")};
  const std::string transfer = "dfs.data.transfer.protection";
  if (configuration.get(transfer) || !is_set_to(configuration, "ignore.secure.ports.for.testing", "true"))
    kerberos.transfer = read_strength(configuration, transfer);
  return kerberos;
}

}  // namespace

std::string with_host(std::string principal, const std::string& host) {
  constexpr std::string_view placeholder = "/_HOST";
  if (const std::size_t at = principal.find(placeholder); at != std::string::npos)
    principal.replace(at, placeholder.size(), '/' + lower_case(host));
  return principal;
}

Settings make_settings(const Configuration& configuration, std::string_view authority,
                       const StoreOptions& options) {
  Settings settings;
  settings.authority = authority.empty() ? default_authority(configuration) : std::string(authority);
  settings.namenodes = namenodes_of(configuration, settings.authority);
  if (settings.namenodes.empty()) {
    settings.namenodes = {parse_address(settings.authority)};
    settings.authority = settings.namenodes.front().text();
  }
  settings.kerberos = read_kerberos(configuration, options);
  settings.user = options.user;
  if (settings.user.empty())
    settings.user = settings.kerberos ? environment("HADOOP_PROXY_USER").value_or("") : default_user();

  settings.replication = number(configuration, "dfs.replication", 1, INT16_MAX);
  settings.block_size = number(configuration, "dfs.blocksize", 1, INT64_MAX);
  settings.chunk_size = number(configuration, "dfs.bytes-per-checksum", 1, 1 << 20);
  if (const auto text = configuration.get("fs.permissions.umask-mode")) {
    const auto mask = parse_umask(*text);
    if (!mask) refuse("fs.permissions.umask-mode", *text, "a form such as 022 or u=rwx,g=rx,o=");
    settings.umask = *mask;
  }
  settings.use_datanode_hostname = is_set_to(configuration, "dfs.client.use.datanode.hostname", "true");
  const std::string replace = "dfs.client.block.write.replace-datanode-on-failure.";
  settings.replace_datanodes = !is_set_to(configuration, replace + "enable", "false") &&
                               !is_set_to(configuration, replace + "policy", "never");
  read_timeout(configuration, "ipc.client.connect.timeout", settings.connect_timeout);
  read_timeout(configuration, "ipc.client.rpc-timeout.ms", settings.rpc_timeout);
  read_timeout(configuration, "dfs.client.socket-timeout", settings.datanode_timeout);
  return settings;
}

}  // namespace outfall::hdfs
