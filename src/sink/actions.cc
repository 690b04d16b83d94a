#include "sink/actions.h"

#include <algorithm>
#include <thread>

#include "base/command.h"
#include "base/fail.h"
#include "base/text.h"
#include "outfall/log.h"
#include "sink/chosen.h"
#include "store/url_option.h"

namespace outfall {
namespace {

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
    to_ = location_of(url, destination.store->user());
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
    constexpr int tries = 3;
    constexpr std::chrono::minutes time_limit{5};
    // A repeat after a crash may find that a later action, or the command itself, has taken the file away.
    if (!store_->stat(file.path)) return;
    std::vector<std::string> argv = argv_;
    // Most programs take a path, and no file: URL.
    argv.push_back(file.url.starts_with("file:") ? file.path : file.url);
    for (int attempt = 1;; ++attempt) {
      const std::string failure = run_command(argv, time_limit);
      if (failure.empty()) return;
      if (attempt == tries) {
        fail(Error::Kind::failed, "the on_rotate command '{}' {} for {}; the next start runs it again",
             argv[0], failure, file.url);
      }
      std::this_thread::sleep_for(attempt * Duration(500));
    }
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
  const auto& type = find_type(registry.actions, Setting::of_text("type", value.key, value.where));
  if (type.options.empty()) value.refuse("takes no value");
  return with_type(type.name, type.options.front().name, value);
}

}  // namespace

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

Location destination_of(const Setting& sink) {
  return location_of(sink["url"], sink["user"] ? sink["user"].text() : "");
}

Actions choose_actions(const Setting& sink, const Registry& registry, std::string index_suffix) {
  Actions actions{.index_suffix = std::move(index_suffix)};
  for (const Setting& item : sink["on_rotate"].list()) {
    const Chosen action(registry.actions, spell_out(item, registry), sink);
    actions.list.emplace_back(action.name(), action.share());
    const std::string url = action.sample().target();
    if (url.empty()) continue;
    if (std::ranges::count(actions.move_targets, url, &Location::url) > 0)
      item.refuse("is where the files already are");
    actions.move_targets.push_back(open_store(url, {sink["user"].value}));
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
                                       .help = "A program and its arguments; the file's path or URL is added",
                                       .required = true}},
                                     "Runs a program, with no shell. {command: [argv...]} stands for this");
}

}  // namespace outfall
