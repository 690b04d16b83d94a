#include "connectors/files/files.h"

#include "base/fail.h"
#include "base/text.h"
#include "connectors/files/file_reading.h"
#include "connectors/files/files_spout.h"
#include "store/url_option.h"

namespace outfall {
namespace files {
namespace {

using Shape = Option::Shape;

std::vector<Option> declared_options() {
  return {
      {.name = "url", .help = "A file, or a directory to descend: a path or hdfs://", .required = true},
      {.name = "user", .help = "The HDFS user; by default HADOOP_USER_NAME, else the login"},
      {.name = "match",
       .help = "A glob for the names of the files to land, or for their paths if it has a slash"},
      {.name = "watch", .shape = Shape::flag, .help = "Keep landing new files and new lines"},
      {.name = "poll", .fallback = "1s", .help = "How often watch looks for changes"},
      {.name = "ready",
       .shape = Shape::map,
       .help = "Open a file only once it is complete: age=30s, marker=_SUCCESS or marker=.done"},
      {.name = "after",
       .shape = Shape::map,
       .fallback = "keep",
       .help = "What becomes of a file once it has landed: keep, delete or move=URL"},
      {.name = "max_record", .fallback = "64MB", .help = "The longest line; a longer one stops its file"},
  };
}

void read_ready(const Setting& given, Options& options) {
  const Setting ready = apply_options(given, {{.name = "age"}, {.name = "marker"}});
  if (ready["age"]) options.ready_age = ready["age"].duration();
  if (const Setting& marker = ready["marker"]) {
    options.ready_marker = marker.text();
    if (marker.value.empty() || marker.value.find('/') != std::string::npos) {
      marker.refuse("expected a name such as _SUCCESS, or an ending such as .done");
    }
  }
}

void read_after(const Setting& given, const std::string& user, Options& options) {
  if (given.kind == Setting::Kind::text) {
    if (given.is("move")) given.refuse("'move' needs a place, as in move=./done");
    options.takes_away = given.choice({"keep", "delete"}) == 1;
    return;
  }
  const Setting after = apply_options(given, {{.name = "move", .help = "a directory", .required = true}});
  const Location target = location_of(after["move"], user);
  if (target.store->url("/") != options.root.store->url("/")) {
    after["move"].refuse(fmt::format("files can be moved only within {}", options.root.store->url("/")));
  }
  if (target.path == options.root.path)
    after["move"].refuse("is the source itself: choose another directory");
  options.takes_away = true;
  options.move_to = target.path;
}

Options read_options(const Setting& given, const Registry& registry) {
  const std::string user = given["user"] ? given["user"].text() : "";
  Options options{.registry = &registry,
                  .root = location_of(given["url"], user),
                  .match = given["match"] ? given["match"].text() : "",
                  .watch = given["watch"].flag(),
                  .poll = given["poll"].period(),
                  .max_record = given["max_record"].size(),
                  .content = ContentOptions::read(given)};
  if (options.max_record > 1 << 30) given["max_record"].refuse("is at most 1GB");
  read_ready(given["ready"], options);
  read_after(given["after"], user, options);
  return options;
}

class FilesSource final : public Source {
 public:
  explicit FilesSource(Options options) : shared_(std::make_shared<Shared>(std::move(options))) {}

  [[nodiscard]] std::vector<Stream> streams() const override {
    return {{.fields = {"value", "path"}, .raw = true}};
  }

  [[nodiscard]] Address address() const override {
    Address address{"files", {{"url", options().root.url()}}};
    if (const std::string user = store().user(); !user.empty()) address.options["user"] = user;
    if (!options().match.empty()) address.options["match"] = options().match;
    return address;
  }

  void prepare(const TaskInfo& each_task, const Reads& wanted) override {
    shared_->options.content.memory = each_task.memory;
    shared_->options.content.rows = wanted.rows;
  }

  [[nodiscard]] std::unique_ptr<Spout> make_task() override { return make_spout(shared_); }

  void check() override {
    const std::string& root = options().root.path;
    if (require_root(options()).directory) {
      std::ignore = store().list(root);
    } else {
      std::ignore = store().open(root, 0);
    }
    if (options().move_to.empty()) return;
    if (const auto target = store().stat(options().move_to); target && !target->directory) {
      fail(Error::Kind::failed, "cannot move files to {}: it is no directory",
           store().url(options().move_to));
    }
  }

  [[nodiscard]] Position locate(std::string_view split, const Position& current,
                                std::string_view where) override {
    if (where == "earliest") return {};
    const auto offset = parse_integer(where);
    if (where != "latest" && (!offset || *offset < 0)) {
      fail(Error::Kind::usage, "'{}' is no place in a file: expected earliest, latest or a byte offset",
           where);
    }
    Options of_file = options();
    of_file.root = open_store(split, {.user = store().user()});
    const ListedFile file{of_file.root.path, std::string(split), require_root(of_file)};
    const auto before = Bookmark::of(current);
    Bookmark mark = bookmark_at(of_file, file, offset);
    mark.renamed = before && before->renamed && before->file.id == file.info.id;
    return mark.position(current.time_ms);
  }

 private:
  [[nodiscard]] const Options& options() const { return shared_->options; }
  [[nodiscard]] Store& store() const { return *options().root.store; }

  std::shared_ptr<Shared> shared_;
};

std::optional<Setting> options_of_url(std::string_view url) {
  const std::size_t scheme_end = url.find("://");
  if (scheme_end != std::string::npos && url.find('/') > scheme_end) {
    const std::string scheme = lower_case(url.substr(0, scheme_end));
    if (scheme != "file" && scheme != "hdfs") return {};
  }
  return Setting{.kind = Setting::Kind::map, .items = {Setting::of_text("url", std::string(url), "SOURCE")}};
}

}  // namespace
}  // namespace files

void register_files_spout(Registry& registry) {
  registry.spouts.push_back({.name = "files",
                             .help = "The lines of local or HDFS files, plain or compressed",
                             .options = files::ContentOptions::declare_after(files::declared_options()),
                             .make =
                                 [](const Setting& options, const Registry& known) {
                                   return std::make_shared<files::FilesSource>(
                                       files::read_options(options, known));
                                 },
                             .from_url = files::options_of_url});
}

}  // namespace outfall
