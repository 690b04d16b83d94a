#include "store/store.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "store/ftp/ftp_store.h"
#include "store/hdfs/hdfs_store.h"
#include "store/local/local_store.h"
#include "store/webhdfs/webhdfs_store.h"

namespace outfall {
namespace {

// Empty for a plain path. Hadoop also writes its URLs with one slash, as in file:/data.
std::string scheme_of(std::string_view url) {
  const std::size_t end = url.find_first_of(":/");
  if (end == std::string_view::npos || !url.substr(end).starts_with(":/")) return "";
  return lower_case(url.substr(0, end));
}

bool is_remote_scheme(std::string_view scheme) {
  return scheme == "ftp" || scheme == "ftps" || scheme == "ftpes" || scheme == "sftp";
}

bool is_web_scheme(std::string_view scheme) { return scheme == "webhdfs" || scheme == "swebhdfs"; }

}  // namespace

std::string Location::operator/(std::string_view relative) const {
  if (relative.empty()) return path;
  return fmt::format("{}/{}", path == "/" ? "" : path, relative);
}

Location open_store(std::string_view url, const StoreOptions& options) {
  if (url.empty() || url.find('\0') != std::string_view::npos) {
    fail(Error::Kind::usage, "a path or URL can be neither empty nor hold a zero byte");
  }
  const std::string scheme = scheme_of(url);
  if (scheme.empty()) return open_local(url);
  if (is_remote_scheme(scheme)) {
    if (options.remote) return open_ftp(url, *options.remote);
    fail(Error::Kind::usage,
         "{}:// can only be a source, since it cannot commit: write to a path or to hdfs://", scheme);
  }

  std::string_view path = url.substr(scheme.size() + 1);
  std::string_view authority;
  if (path.starts_with("//")) {
    const std::size_t end = std::min(path.find('/', 2), path.size());
    authority = path.substr(2, end - 2);
    path = end == path.size() ? "/" : path.substr(end);
  }
  if (scheme == "hdfs") return open_hdfs(authority, path, options);
  if (scheme == "viewfs") return open_viewfs(authority, path, options);
  if (is_web_scheme(scheme)) return open_webhdfs(scheme, authority, path, options);
  if (scheme == "file") {
    if (authority.empty() || authority == "localhost") return open_local(path);
    fail(Error::Kind::usage, "a file URL names no host: write file:///absolute/path, or a plain path");
  }
  fail(Error::Kind::usage, "unknown kind of URL '{}://': {}", scheme,
       options.remote
           ? suggest(scheme, {"file", "hdfs", "webhdfs", "swebhdfs", "ftp", "ftps", "ftpes", "sftp"})
           : suggest(scheme, {"file", "hdfs", "webhdfs", "swebhdfs"}));
}

bool is_store_url(std::string_view url) {
  const std::string scheme = scheme_of(url);
  return scheme.empty() || scheme == "file" || scheme == "hdfs" || is_web_scheme(scheme) ||
         is_remote_scheme(scheme);
}

std::string read_file(Store& store, const std::string& path) {
  const auto reader = store.open(path, 0);
  Buffer contents;
  constexpr std::size_t piece = 64 << 10;
  while (const std::size_t count = reader->read(contents.room(piece), piece)) {
    contents.resize(contents.size() + count);
  }
  return std::string(contents.view());
}

void write_file(Store& store, const std::string& path, std::string_view contents) {
  const auto writer = store.create(path);
  writer->append(contents);
  writer->close();
}

std::vector<FileInfo> list_if_present(Store& store, const std::string& directory) {
  std::vector<FileInfo> entries;
  unless(Error::Kind::not_found, [&] { entries = store.list(directory); });
  return entries;
}

void move_once(Store& store, const std::string& from, const std::string& to) {
  for (bool made_parent = false;; made_parent = true) {
    try {
      return store.rename(from, to);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::not_found && error.kind() != Error::Kind::exists) throw;
      if (!store.stat(from)) return;
      if (error.kind() == Error::Kind::exists) {
        fail(Error::Kind::failed, "cannot publish {}: that name is taken; move the file that has it away",
             store.url(to));
      }
      if (made_parent) throw;
    }
    store.make_directories(parent_of(to));
  }
}

std::string normal_path(std::string_view path) {
  std::vector<std::string> parts;
  for (std::string& part : split(path, '/')) {
    if (part == "..") {
      if (!parts.empty()) parts.pop_back();
    } else if (!part.empty() && part != ".") {
      parts.push_back(std::move(part));
    }
  }
  return "/" + join(parts, "/");
}

std::string parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return std::string(slash == 0 || slash == std::string_view::npos ? "/" : path.substr(0, slash));
}

bool is_hidden(std::string_view name) { return name.starts_with('.') || name.starts_with('_'); }

}  // namespace outfall
