#include "storm/jar.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <link.h>
#include <sasl/sasl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <map>

#include "base/descriptor.h"
#include "base/fail.h"
#include "base/host.h"
#include "base/modules.h"
#include "base/small_file.h"
#include "base/text.h"
#include "store/store.h"

namespace outfall::storm {
namespace {

constexpr std::size_t most_shipped = 512 << 20;
constexpr int piece_size = 256 << 10;

// Storm drops the modes of a jar's files, and may let a worker only read them. So what has to run is in a tar
// file, which each worker unpacks in its JVM's tmp folder, and Storm removes with that.
constexpr std::string_view script_text = R"(set -e
home=$(mktemp -d "/proc/$PPID/cwd/tmp/outfall.XXXXXX")
tar -xf job.tar -C "$home"
ln -s "$PWD/lib" "$home/lib"
export LD_LIBRARY_PATH="$PWD/lib/outfall:$LD_LIBRARY_PATH"
cd -P "$home"
exec "$PWD/bin/outfall" )";

class ArchiveWriter {
 public:
  ArchiveWriter(int format, const char* options, Output out) : out_(std::move(out)) {
    check(archive_write_set_format(archive_.get(), format));
    check(archive_write_set_options(archive_.get(), options));
    check(archive_write_set_bytes_per_block(archive_.get(), piece_size));
    check(archive_write_set_bytes_in_last_block(archive_.get(), 1));
    check(archive_write_open(archive_.get(), this, nullptr, deliver, nullptr));
  }
  ~ArchiveWriter() { archive_write_fail(archive_.get()); }

  void add(const std::string& name, std::string_view bytes) {
    begin(name, S_IFREG | 0600, bytes.size());
    append(bytes);
  }

  // Follows a link. A directory is added empty.
  void copy(const std::string& name, const std::string& path) {
    const auto give_up = [&] { fail(Error::Kind::usage, "cannot ship {}: {}", path, system_message(errno)); };
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) give_up();
    if (S_ISDIR(status.st_mode)) return begin(name, S_IFDIR | 0700, 0);
    begin(name, S_IFREG | 0600 | (status.st_mode & 0100), status.st_size);
    std::string piece(piece_size, '\0');
    while (const ssize_t size = read(file.get(), piece.data(), piece.size())) {
      if (size < 0) give_up();
      append({piece.data(), static_cast<std::size_t>(size)});
    }
  }

  void close() { check(archive_write_close(archive_.get())); }

 private:
  static la_ssize_t deliver(archive* /*archive*/, void* self, const void* bytes, std::size_t size) {
    auto& writer = *static_cast<ArchiveWriter*>(self);
    try {
      writer.out_({static_cast<const char*>(bytes), size});
      return static_cast<la_ssize_t>(size);
    } catch (...) {
      writer.thrown_ = std::current_exception();
      return -1;
    }
  }

  void begin(const std::string& name, mode_t mode, std::size_t size) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), mode);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
    archive_entry_set_mtime(entry.get(), 1'000'000'000,
                            0);  // A time ahead of a worker's clock makes tar warn.
    check(archive_write_header(archive_.get(), entry.get()));
  }

  void append(std::string_view bytes) {
    check(archive_write_data(archive_.get(), bytes.data(), bytes.size()));
  }

  void check(la_ssize_t result) const {
    if (thrown_) std::rethrow_exception(thrown_);
    if (result < 0)
      fail(Error::Kind::failed, "cannot pack the topology: {}", archive_error_string(archive_.get()));
  }

  Output out_;
  std::exception_ptr thrown_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_write_new(), archive_write_free};
};

// It has to match the supervisor's loader.
bool is_c_library(const std::filesystem::path& path) {
  constexpr std::array names{"ld-",     "libc.",      "libm.",    "libmvec.", "libdl.",     "librt.",
                             "libanl.", "libresolv.", "libutil.", "libnss_",  "libpthread."};
  return path.parent_path().filename() == "gconv" || std::ranges::any_of(names, [&](const char* name) {
           return path.filename().string().starts_with(name);
         });
}

// By their names below lib/outfall.
std::map<std::string, std::string> needed_libraries() {
  sasl_client_init(nullptr);  // Loads the mechanisms, which HDFS and Kafka may ask for on a worker.
  std::vector<std::filesystem::path> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* found) {
        static_cast<decltype(paths)*>(found)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  std::map<std::string, std::string> libraries;
  for (const auto& path : paths) {
    if (!path.has_parent_path() || is_c_library(path)) continue;
    const char* folder = path.parent_path().filename() == "sasl2" ? "sasl2/" : "";
    libraries.emplace(folder + path.filename().string(), absolute(path));
  }
  // The tarball also brings what its libraries load later, such as MariaDB's login plug-ins.
  if (const std::filesystem::path mechanisms = module_path("sasl2"); exists(mechanisms)) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(mechanisms.parent_path())) {
      const std::string name = entry.path().lexically_relative(mechanisms.parent_path());
      const bool for_parquet = name.starts_with("libarrow") || name.find("parquet") != std::string::npos;
      if (entry.is_regular_file() && !for_parquet) libraries.emplace(name, entry.path());
    }
  }
  return libraries;
}

}  // namespace

Jar::Jar(const Job& job, const std::string& topology_text, std::set<std::string> files)
    : files_(std::move(files)) {
  ArchiveWriter tar(ARCHIVE_FORMAT_TAR_GNUTAR, "", [this](std::string_view piece) {
    if (tar_.append(piece).size() <= most_shipped) return;
    fail(Error::Kind::usage, "the files to ship are over the limit of {}; check --ship and each `directory`",
         show_size(most_shipped));
  });
  tar.copy("bin/outfall", "/proc/self/exe");
  tar.add(job_file, job.encode());
  tar.copy(shipped_root + job.directory, "/");
  for (const std::string& path : files_) tar.copy(shipped_root + path, path);
  tar.add(shipped_root + normal_path(job.directory + '/' + job.file), topology_text);
  tar.close();
}

void Jar::write(const Output& out) const {
  ArchiveWriter zip(ARCHIVE_FORMAT_ZIP, "compression-level=1", out);
  zip.add(fmt::format("resources/{}", start_script), fmt::format("{}{}\n", script_text, worker_command));
  zip.add("resources/job.tar", tar_);
  for (const auto& [name, path] : needed_libraries()) {
    if (!files_.contains(normal_path(path))) zip.copy("resources/lib/outfall/" + name, path);
  }
  zip.close();
}

Job settle_in(std::string& root) {
  Job job = Job::decode(read_small_file(job_file));
  // The loader keeps what it read at the start.
  if (const char* paths = std::getenv("LD_LIBRARY_PATH")) {
    const std::string ours_first = paths;
    setenv("LD_LIBRARY_PATH", ours_first.substr(ours_first.find(':') + 1).c_str(), 1);
  }
  sasl_set_path(SASL_PATH_TYPE_PLUGIN, module_path("sasl2").data());
  root = std::filesystem::absolute(shipped_root);
  std::filesystem::current_path(root + job.directory);
  return job;
}

}  // namespace outfall::storm
