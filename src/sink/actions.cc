#include "sink/actions.h"

#include <algorithm>
#include <thread>

#include "base/command.h"
#include "base/fail.h"
#include "base/text.h"
#include "format/chosen.h"
#include "outfall/log.h"
#include "store/url_option.h"

namespace outfall {
namespace {

void run_on(std::string_view option, std::vector<std::string> argv, const std::string& url,
            const std::string& path) {
  constexpr int tries = 3;
  constexpr std::chrono::minutes time_limit{5};
  // Most programs take a path, and no file: URL.
  argv.push_back(url.starts_with("file:") ? path : url);
  for (int attempt = 1;; ++attempt) {
    const std::string failure = run_command(argv, time_limit);
    if (failure.empty()) return;
    if (attempt == tries) {
      fail(Error::Kind::failed, "the {} command '{}' {} for {}; the next start runs it again", option,
           argv[0], failure, url);
    }
    std::this_thread::sleep_for(attempt * Duration(500));
  }
}

std::optional<SuccessFile> read_success_file(const Setting& given) {
  constexpr Duration least_default_idle = std::chrono::seconds(5);
  const bool is_map = given.kind == Setting::Kind::map;
  if (!is_map && !given.flag()) return {};
  const Setting options =
      apply_options(is_map ? given : Setting(), {{.name = "after", .fallback = "5m"}, {"idle"}, {"command"}});
  const Duration after = options["after"].duration();
  return SuccessFile{
      {after, options["idle"] ? options["idle"].period() : std::max(after, least_default_idle)},
      options["command"].texts()};
}

class LogAction final : public RotationAction {
 public:
  void run(PublishedFile& file) const override {
    log::info(fmt::format("published {} ({} records, {})", file.url, show_count(file.records),
                          show_size(file.bytes)));
  }
};

class MoveAction final : public RotationAction {
 public:
  MoveAction(const Setting& options, const Setting& sink) {
    const Location destination = destination_of(sink);
    const Setting& url = options["to"];
    to_ = location_of(url, login_of(sink));
    if (to_.store->url("/") != destination.store->url("/")) {
      url.refuse(fmt::format("must be on the same file system as {}, so that the move is atomic",
                             destination.url()));
    }
    if (to_.path == destination.path) url.refuse("is where the files already are");
  }

  void run(PublishedFile& file) const override {
    const std::string path = to_ / file.name;
    if (!file.index_suffix.empty())
      move_once(*to_.store, file.path + file.index_suffix, path + file.index_suffix);
    move_once(*to_.store, file.path, path);
    file.path = path;
    file.url = to_.store->url(path);
  }
  [[nodiscard]] std::string target() const override { return to_.url(); }

 private:
  Location to_;
};

class CommandAction final : public RotationAction {
 public:
  CommandAction(const Setting& options, const Setting& sink)
      : argv_(options["argv"].texts()), store_(destination_of(sink).store) {
    if (argv_.empty()) options.refuse("the command is empty");
  }

  void run(PublishedFile& file) const override {
    // A repeat after a crash may find that a later action, or the command itself, has taken the file away.
    if (store_->stat(file.path)) run_on("on_rotate", argv_, file.url, file.path);
  }

 private:
  std::vector<std::string> argv_;
  std::shared_ptr<Store> store_;
};

// {NAME: VALUE} is short for that action, with VALUE as its first option.
Setting spell_out(const Setting& item, const Registry& registry) {
  if (item.kind != Setting::Kind::map || item["type"]) return item;
  if (item.items.size() != 1) {
    item.refuse("each action is `log`, {move: URL}, {command: [PROGRAM, ARGUMENTS...]} or {type: NAME, ...}");
  }
  const Setting& value = item.items.front();
  const Setting name = Setting::of_text("type", value.key, value.where);
  const auto& type = find_type(registry.actions, name);
  if (type.options.empty()) value.refuse("takes no value");
  return with_type(type.name, type.options.front().name, value);
}

}  // namespace

void SuccessFile::write(const Location& partition) const {
  const std::string marker = partition / "_SUCCESS";
  partition.store->remove(marker);  // So that a renewed one has a new time.
  // Another worker may be writing it too, and a user may have removed the partition.
  const auto create = [&] { unless(Error::Kind::exists, [&] { write_file(*partition.store, marker, ""); }); };
  if (unless(Error::Kind::not_found, create) && !command.empty())
    run_on("success_file", command, partition.url(), partition.path);
}

Location destination_of(const Setting& sink) { return location_of(sink["url"], login_of(sink)); }

Actions choose_actions(const Setting& sink, const Registry& registry, std::string index_suffix) {
  Actions actions{.index_suffix = std::move(index_suffix),
                  .success = read_success_file(sink["success_file"])};
  for (const Setting& item : sink["on_rotate"].list()) {
    const Chosen action(registry.actions, spell_out(item, registry), sink);
    actions.list.emplace_back(action.name(), action.share());
    const std::string url = action.sample().target();
    if (url.empty()) continue;
    if (actions.success)
      item.refuse("would empty the partitions that `success_file` marks; use one or the other");
    if (std::ranges::count(actions.move_targets, url, &Location::url) > 0)
      item.refuse("is where the files already are");
    actions.move_targets.push_back(open_store(url, login_of(sink)));
  }
  return actions;
}

void register_actions(Registry& registry) {
  registry.add_action<LogAction>("log", {}, "Logs the file's URL, records and size");
  registry.add_action<MoveAction>(
      "move", {{.name = "to", .help = "A directory on the same file system", .required = true}},
      "Moves the file, with its partition. {move: URL} stands for this");
  registry.add_action<CommandAction>("command",
                                     {{.name = "argv",
                                       .shape = Option::Shape::list,
                                       .help = "A program and its arguments; the file's path or URL is added",
                                       .required = true}},
                                     "Runs a program, with no shell. {command: [argv...]} stands for this");
}

}  // namespace outfall
