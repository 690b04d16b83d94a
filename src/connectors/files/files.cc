#include "connectors/files/files.h"

#include <re2/re2.h>

#include "base/fail.h"
#include "base/server_url.h"
#include "base/text.h"
#include "connectors/files/file_reading.h"
#include "connectors/files/files_spout.h"
#include "connectors/files/lag.h"
#include "connectors/files/recall.h"
#include "store/ftp/remote_options.h"
#include "store/url_option.h"

namespace outfall {
namespace files {
namespace {

using Shape = Option::Shape;

std::vector<Option> declared_options() {
  return {
      {.name = "url",
       .help = "A file, or a directory to descend: a path, hdfs://, webhdfs://, swebhdfs://, ftp://, "
               "ftps://, ftpes:// or sftp://",
       .required = true},
      {.name = "user", .help = "The HDFS user; by default HADOOP_USER_NAME, else the login"},
      kerberos_option,
      {.name = "match",
       .help = "A glob for the names of the files to land, or for their paths if it has a slash"},
      {.name = "pattern", .help = "A regular expression for the whole names of the files to land"},
      {.name = "exclude",
       .help = "A regular expression for the whole names of files and directories to skip"},
      {.name = "descend", .fallback = "true", .help = "Whether the files of subdirectories land too"},
      {.name = "start",
       .shape = Shape::map,
       .help =
           "While the ledger has no position, take over from a stopped Flume agent: taildir=POSITION_FILE or "
           "spooldir=TRACKER_DIRECTORY"},
      {.name = "watch", .shape = Shape::flag, .help = "Keep landing new files and new lines"},
      {.name = "poll", .fallback = "1s", .help = "How often watch looks for changes"},
      {.name = "ready",
       .shape = Shape::map,
       .help = "Open a file only once it is complete: age=30s, marker=_SUCCESS or marker=.done"},
      {.name = "after",
       .shape = Shape::map,
       .fallback = "keep",
       .help =
           "What becomes of a file once it has landed: keep, delete, move=URL, or suffix=TEXT to rename it"},
      {.name = "max_record", .fallback = "64MB", .help = "The longest line; a longer one stops its file"},
      {.name = "claims",
       .help = "A redis:// URL, through which workers claim files one by one, in place of fixed shares"},
      ssh_option,
      tls_option,
      {.name = "timeout",
       .fallback = "20s",
       .help = "How long an FTP or SFTP server may be silent before a new try"},
  };
}

// An address holds only text, so there a map is written key=value,key=value.
std::string as_text(const std::vector<std::pair<std::string, std::string>>& entries) {
  std::vector<std::string> pieces;
  for (const auto& [key, value] : entries) {
    if (!value.empty()) pieces.push_back(key + '=' + percent_encoded(value, "/:@"));
  }
  return join(pieces, ",");
}

Setting as_map(const Setting& given) {
  if (given.kind != Setting::Kind::text || given.value.find('=') == std::string::npos) return given;
  Setting map{.kind = Setting::Kind::map, .key = given.key, .where = given.where};
  for (const std::string& entry : split(given.value, ',')) {
    const std::size_t sign = entry.find('=');
    map.items.push_back(
        Setting::of_text(entry.substr(0, sign), percent_decoded(entry.substr(sign + 1)), given.where));
  }
  return map;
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

void read_after(const Setting& given, const StoreOptions& login, Options& options) {
  if (given.kind == Setting::Kind::text) {
    if (given.is("move")) given.refuse("'move' needs a place, as in move=./done");
    options.takes_away = given.choice({"keep", "delete"}) == 1;
    return;
  }
  const Setting after = apply_options(given, {{"move"}, {"suffix"}});
  if (after.items.size() != 1) given.refuse("needs either 'move' (a directory) or 'suffix'");
  options.takes_away = true;
  if (const Setting& suffix = after["suffix"]) {
    options.done_suffix = suffix.text();
    if (suffix.value.empty() || suffix.value.find('/') != std::string::npos)
      suffix.refuse("expected an ending such as .COMPLETED");
    return;
  }
  const Location target = location_of(after["move"], login);
  if (target.store->url("/") != options.root.store->url("/")) {
    after["move"].refuse(fmt::format("files can be moved only within {}", options.root.store->url("/")));
  }
  if (target.path == options.root.path)
    after["move"].refuse("is the source itself: choose another directory");
  options.move_to = target.path;
}

NamePattern read_name_pattern(const Setting& given) {
  if (!given) return {};
  const auto pattern = std::make_shared<const RE2>(given.text(), RE2::Quiet);
  if (!pattern->ok()) given.refuse("is not an RE2 pattern: " + pattern->error());
  return [pattern](const std::string& name) { return RE2::FullMatch(name, *pattern); };
}

void read_start(const Setting& given, Options& options) {
  const Setting start = apply_options(given, {{"taildir"}, {"spooldir"}});
  if (start.items.empty()) return;
  if (start.items.size() > 1) given.refuse("takes either 'taildir' or 'spooldir'");
  const Location place = location_of(start.items.front());
  if (!options.root.url().starts_with("file:") || !place.url().starts_with("file:"))
    given.refuse("is for local files, which are all that Flume reads");
  (start["taildir"] ? options.taildir_positions : options.spooldir_tracker) = place.path;
}

Options read_options(const Setting& given, const Registry& registry) {
  Setting with_maps = given;
  for (Setting& option : with_maps.items) {
    if (option.key == tls_option.name) option = as_map(option);
  }
  StoreOptions login = login_of(with_maps);
  RemoteOptions& remote =
      login.remote.emplace(read_remote_options(as_map(given["ssh"]), as_map(given["tls"])));
  remote.timeout = given["timeout"].period();
  Options options{.registry = &registry,
                  .root = location_of(given["url"], login),
                  .match = given["match"] ? given["match"].text() : "",
                  .pattern = read_name_pattern(given["pattern"]),
                  .exclude = read_name_pattern(given["exclude"]),
                  .descends = given["descend"].flag(),
                  .watch = given["watch"].flag(),
                  .poll = given["poll"].period(),
                  .max_record = given["max_record"].size(),
                  .content = ContentOptions::read(given),
                  .remote = remote};
  if (options.max_record > 1 << 30) given["max_record"].refuse("is at most 1GB");
  read_ready(as_map(given["ready"]), options);
  read_after(as_map(given["after"]), login, options);
  read_start(given["start"], options);
  // An empty variable is the way to run a topology on one worker.
  if (given["claims"] && !given["claims"].is("")) options.claims = redis::Server::of(given["claims"]);
  return options;
}

class FilesSource final : public Source {
 public:
  FilesSource(const Setting& given, const Registry& registry)
      : backlog_(std::make_shared<Backlog>(read_options(given, registry))),
        selection_{{"pattern", given["pattern"].value},
                   {"exclude", given["exclude"].value},
                   {"descend", options().descends ? "" : "false"}} {}

  [[nodiscard]] std::vector<Stream> streams() const override {
    return {{.fields = {"value", "path"}, .raw = true}};
  }

  [[nodiscard]] Address address() const override {
    Address address{"files", {{"url", options().root.url()}}};
    const RemoteOptions& remote = options().remote;
    address.options.insert(
        {{"user", store().user()},
         {"match", options().match},
         {"ready", as_text({{"marker", options().ready_marker}})},
         {"after", as_text({{"move", options().move_to.empty() ? "" : store().url(options().move_to)},
                            {"suffix", options().done_suffix}})},
         {"ssh", as_text({{"key", remote.ssh_key}, {"known_hosts", remote.known_hosts}})},
         {"tls", as_text({{"ca", remote.ca}})}});
    address.options.insert(selection_.begin(), selection_.end());
    std::erase_if(address.options, [](const auto& option) { return option.second.empty(); });
    return address;
  }

  void prepare(const TaskInfo& each_task, const Reads& wanted) override {
    backlog_->options.content.memory = each_task.memory;
    backlog_->options.content.rows = wanted.rows;
  }

  [[nodiscard]] std::unique_ptr<Spout> make_task() override { return make_spout(backlog_); }

  void check() override {
    const std::string& root = options().root.path;
    if (require_root(options()).directory) {
      std::ignore = store().list(root);
    } else {
      std::ignore = store().open(root, 0);
    }
    if (options().claims) check_claims(*options().claims);
    if (options().move_to.empty()) return;
    if (const auto target = store().stat(options().move_to); target && !target->directory) {
      fail(Error::Kind::failed, "cannot move files to {}: it is no directory",
           store().url(options().move_to));
    }
  }

  [[nodiscard]] std::map<std::string, Lag> lag(const Positions& positions) override {
    return lag_along(walk_over(positions));
  }
  [[nodiscard]] std::map<std::string, Lag> lag_along(const PositionWalk& walk) override {
    return lag_of_files(options(), walk);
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
    of_file.root = file_of_split(options(), split);
    ListedFile file{of_file.root.path, std::string(split), require_root(of_file)};
    if (of_file.is_remote()) file.info.id.clear();
    const auto before = Bookmark::of(current);
    Bookmark mark = bookmark_at(of_file, file, offset);
    mark.renamed = before && before->renamed && before->file.id == file.info.id;
    return mark.position(current.time_ms);
  }

  void recall(RejectedRecord& record, Block& arena) override { recaller_.recall(options(), record, arena); }

  void only_look() override {
    backlog_->options.claims.reset();
    backlog_->options.takes_away = false;
  }

 private:
  [[nodiscard]] const Options& options() const { return backlog_->options; }
  [[nodiscard]] Store& store() const { return *options().root.store; }

  std::shared_ptr<Backlog> backlog_;
  Recaller recaller_;
  const std::map<std::string, std::string> selection_;  // Options, as they were written.
};

std::optional<Setting> options_of_url(std::string_view url) {
  if (!is_store_url(url)) return {};
  return Setting{.kind = Setting::Kind::map, .items = {Setting::of_text("url", std::string(url), "SOURCE")}};
}

}  // namespace
}  // namespace files

void register_files_spout(Registry& registry) {
  registry.spouts.push_back(
      {.name = "files",
       .help = "The lines of local, HDFS, FTP or SFTP files, plain or compressed",
       .options = files::ContentOptions::declare_after(files::declared_options()),
       .make = [](const Setting& options,
                  const Registry& known) { return std::make_shared<files::FilesSource>(options, known); },
       .from_url = files::options_of_url});
}

}  // namespace outfall
