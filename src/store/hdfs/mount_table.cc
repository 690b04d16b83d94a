#include "store/hdfs/mount_table.h"

#include "base/fail.h"
#include "base/text.h"

namespace outfall::hdfs {
namespace {

std::string table_name(const Configuration& configuration, std::string_view given) {
  constexpr std::string_view scheme = "viewfs://";
  std::string name(given);
  if (const std::string url = configuration.get("fs.defaultFS").value_or("");
      name.empty() && url.starts_with(scheme))
    name = split(url.substr(scheme.size()), '/').front();
  return name.empty() ? configuration.get("fs.viewfs.mounttable.default.name.key").value_or("default") : name;
}

std::string with_slash(const std::string& path) { return path.ends_with('/') ? path : path + '/'; }

}  // namespace

std::string resolve_mount(const Configuration& configuration, std::string_view table,
                          const std::string& path) {
  const std::string name = table_name(configuration, table);
  const std::string prefix = fmt::format("fs.viewfs.mounttable.{}.link", name);
  std::optional<std::string> target = configuration.get(prefix + "MergeSlash");
  if (!target) target = configuration.get(prefix + "Fallback");

  const std::string directory = with_slash(path);
  std::string mounted = "/";
  for (const std::string& property : configuration.names_starting(prefix + "./")) {
    const std::string mount = with_slash(property.substr(prefix.size() + 1));
    if (mount.size() > directory.size() && mount.starts_with(directory)) {
      fail(Error::Kind::usage, "viewfs://{}{} has the mount point {} below it; name a path within one mount",
           name, path, mount);
    }
    if (directory.starts_with(mount) && mount.size() > mounted.size()) {
      mounted = mount;
      target = configuration.get(property);
    }
  }
  if (!target) {
    fail(Error::Kind::usage, "the mount table '{}' in HADOOP_CONF_DIR has no link for {}", name, path);
  }
  if (target->starts_with("viewfs:"))
    fail(Error::Kind::usage, "the link for {} leads to another mount table", path);
  return with_slash(*target) + directory.substr(mounted.size());
}

}  // namespace outfall::hdfs
