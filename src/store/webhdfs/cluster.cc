#include "store/webhdfs/cluster.h"

#include "base/fail.h"
#include "base/server_url.h"
#include "base/text.h"

namespace outfall::webhdfs {
namespace {

constexpr int http_port = 9870;
constexpr int https_port = 9871;

// Those of a name service, or else the authority itself.
std::vector<std::string> addresses_of(const hdfs::Configuration& configuration, const std::string& authority,
                                      std::string_view protocol) {
  const std::string property = fmt::format("dfs.namenode.{}-address.{}", protocol, authority);
  const auto ids = configuration.get("dfs.ha.namenodes." + authority);
  if (!ids) return {configuration.get(property).value_or(authority)};
  std::vector<std::string> addresses;
  for (const std::string& id : split(*ids, ',')) {
    const std::string name = fmt::format("{}.{}", property, trim(id));
    if (const auto address = configuration.get(name)) {
      addresses.push_back(*address);
    } else if (!trim(id).empty() || addresses.empty()) {
      fail(Error::Kind::usage, "Hadoop's configuration lacks {}", name);
    }
  }
  return addresses;
}

std::string host_and_port(const std::string& address, int default_port) {
  ServerUrl server = parse_server_url("http://" + address);
  if (address.find('@') != std::string::npos)
    fail(Error::Kind::usage, "a WebHDFS URL holds no user or password: set the 'user' option instead");
  if (server.host.empty() || address.find_first_of("?# ") != std::string::npos)
    fail(Error::Kind::usage, "a WebHDFS URL names its server: write webhdfs://HOST:PORT/PATH");
  if (server.port == 0) server.port = default_port;
  return lower_case(server.host_and_port());
}

}  // namespace

Cluster::Cluster(std::string_view scheme, std::string_view authority, const StoreOptions& options)
    : tls(scheme == "swebhdfs"), ca(options.ca) {
  const std::string directory = hdfs::environment("HADOOP_CONF_DIR").value_or("");
  const auto configuration = directory.empty() ? hdfs::Configuration() : hdfs::Configuration(directory);
  const std::string_view protocol = tls ? "https" : "http";
  std::string server;
  const std::vector<std::string> addresses = addresses_of(configuration, std::string(authority), protocol);
  for (const std::string& address : addresses) {
    server = host_and_port(address, tls ? https_port : http_port);
    origins.push_back(fmt::format("{}://{}", protocol, server));
  }
  name = fmt::format("{}://{}", scheme, addresses.front() == authority ? server : authority);
  settings = hdfs::make_settings(configuration, server, options);
  syncs_on_close = lower_case(configuration.get("dfs.datanode.synconclose").value_or("")) == "true";
}

}  // namespace outfall::webhdfs
