#include "sink/actions.h"

#include <thread>

#include "base/command.h"
#include "base/fail.h"
#include "base/text.h"
#include "outfall/log.h"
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
  MoveAction(Location from, Location to, std::string index_suffix)
      : from_(std::move(from)), to_(std::move(to)), index_suffix_(std::move(index_suffix)) {}

  void run(PublishedFile& file) const override {
    if (!index_suffix_.empty()) move(file.name + index_suffix_);
    move(file.name);
    file.url = to_.store->url(to_ / file.name);
  }

 private:
  void move(const std::string& name) const { move_once(*from_.store, from_ / name, to_ / name); }

  Location from_;
  Location to_;
  std::string index_suffix_;
};

class CommandAction final : public RotationAction {
 public:
  CommandAction(std::vector<std::string> argv, Location directory)
      : argv_(std::move(argv)), directory_(std::move(directory)) {}

  void run(PublishedFile& file) const override {
    constexpr int tries = 3;
    constexpr std::chrono::minutes time_limit{5};
    // A repeat after a crash may find that a later action, or the command itself, has taken the file away.
    if (!directory_.store->stat(directory_ / file.name)) return;
    std::vector<std::string> argv = argv_;
    // Most programs take a path, and no file: URL.
    argv.push_back(file.url.starts_with("file:") ? directory_ / file.name : file.url);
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
  Location directory_;
};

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

Actions parse_actions(const Setting& setting, const Location& destination, const std::string& index_suffix) {
  Actions actions;
  Location directory = destination;
  for (const Setting& item : setting.list()) {
    if (item.is("log")) {
      actions.list.push_back(std::make_shared<LogAction>());
      continue;
    }
    if (item.kind != Setting::Kind::map || item.items.size() != 1) {
      item.refuse("each action is `log`, {move: URL} or {command: [PROGRAM, ARGUMENTS...]}");
    }
    const Setting action = apply_options(item, {{"move"}, {"command"}});
    if (const Setting& url = action["move"]) {
      const Location target = location_of(url, destination.store->user());
      if (target.store->url("/") != destination.store->url("/")) {
        url.refuse(fmt::format("must be on the same file system as {}, so that the move is atomic",
                               destination.url()));
      }
      if (target.path == directory.path) url.refuse("is where the files already are");
      actions.list.push_back(std::make_shared<MoveAction>(directory, target, index_suffix));
      actions.move_targets.push_back(target);
      directory = target;
    } else {
      if (action["command"].texts().empty()) item.refuse("the command is empty");
      actions.list.push_back(std::make_shared<CommandAction>(action["command"].texts(), directory));
    }
  }
  return actions;
}

}  // namespace outfall
