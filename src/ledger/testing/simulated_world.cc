#include "ledger/testing/simulated_world.h"

#include <algorithm>
#include <thread>

#include "base/fail.h"

namespace outfall::simulation {
namespace {

[[noreturn]] void refuse(Error::Kind kind, const std::string& path) {
  throw Error(kind, "simulated: " + path);
}

class TextReader final : public Reader {
 public:
  explicit TextReader(std::string text) : text_(std::move(text)) {}
  std::size_t read(char* into, std::size_t size) override {
    const std::size_t count = text_.copy(into, size, at_);
    at_ += count;
    return count;
  }

 private:
  std::string text_;
  std::size_t at_ = 0;
};

}  // namespace

class SimulatedWriter final : public FileWriter {
 public:
  SimulatedWriter(std::function<void(const std::function<void()>&)> call, std::shared_ptr<World::Node> node)
      : call_(std::move(call)), node_(std::move(node)) {}

  void append(std::string_view bytes) override {
    call_([&] { node_->bytes += bytes; });
  }
  void flush() override {}
  void sync() override {
    call_([&] {
      node_->synced = node_->bytes.size();
      node_->name_synced = true;
    });
  }
  void close() override { sync(); }

 private:
  std::function<void(const std::function<void()>&)> call_;
  std::shared_ptr<World::Node> node_;
};

class SimulatedStore final : public Store {
 public:
  SimulatedStore(World& world, int process, std::uint64_t life)
      : world_(world), process_(process), life_(life) {}

  [[nodiscard]] std::string url(std::string_view path) const override { return std::string(path); }
  [[nodiscard]] std::string user() const override { return {}; }

  std::optional<FileInfo> stat(const std::string& path) override {
    std::optional<FileInfo> found;
    call([&] {
      if (world_.find(path)) found = describe(path);
    });
    return found;
  }

  std::vector<FileInfo> list(const std::string& directory) override {
    std::vector<FileInfo> found;
    call([&] {
      require(directory);
      for (const std::string& child : world_.children(directory)) found.push_back(describe(child));
    });
    return found;
  }

  std::unique_ptr<Reader> open(const std::string& path, std::uint64_t offset) override {
    std::string bytes;
    call([&] { bytes = require(path)->bytes.substr(offset); });
    return std::make_unique<TextReader>(bytes);
  }

  std::unique_ptr<FileWriter> create(const std::string& path) override {
    std::shared_ptr<World::Node> node;
    call([&] {
      require(parent_of(path));
      if (world_.find(path)) refuse(Error::Kind::exists, path);
      (node = world_.add(path, false))->name_synced = false;
    });
    return std::make_unique<SimulatedWriter>([this](const auto& effect) { call(effect); }, node);
  }

  void make_directory(const std::string& path) override {
    call([&] {
      require(parent_of(path));
      if (!world_.find(path)) world_.add(path, true);
    });
  }

  void make_directories(const std::string& path) override {
    call([&] {
      for (std::string at = path; !world_.find(at); at = parent_of(at)) world_.add(at, true);
    });
  }

  // As in Linux, the source's directory is looked up first, and may be moved before the rename is done.
  void rename(const std::string& source, const std::string& to) override {
    std::shared_ptr<World::Node> directory;
    call([&] { directory = require(parent_of(source)); });
    const auto effect = [&world = world_, directory, name = source.substr(source.rfind('/')), to] {
      const auto now =
          std::ranges::find_if(world.nodes_, [&](const auto& node) { return node.second == directory; });
      if (now == world.nodes_.end()) refuse(Error::Kind::not_found, name);
      const std::string from = now->first + name;
      if (!world.find(from) || !world.find(parent_of(to))) refuse(Error::Kind::not_found, from);
      if (world.find(to)) refuse(Error::Kind::exists, to);
      world.find(from)->name_synced = true;
      for (const std::string& path : world.tree(from)) {
        world.nodes_[to + path.substr(from.size())] = world.nodes_.extract(path).mapped();
      }
    };
    world_.step(process_, life_, effect, true);
  }

  // One name at a time, as on a local disk.
  void remove(const std::string& path) override {
    std::vector<std::string> left;
    do {
      call([&] {
        left = world_.tree(path);
        if (!left.empty()) world_.nodes_.erase(left.back());
      });
    } while (left.size() > 1);
  }

  // As on a local disk, a paused writer goes on unaware, but into a file that has no name.
  void cut_back(const std::string& path, std::uint64_t length, const std::string& scratch) override {
    call([&] {
      require(scratch);
      const std::string bytes = require(path)->bytes;
      if (bytes.size() < length) refuse(Error::Kind::failed, path + " is shorter than was committed");
      const auto copy = world_.add(path, false);
      copy->bytes = bytes.substr(0, length);
      copy->synced = length;
    });
  }

 private:
  void call(const std::function<void()>& effect) { world_.step(process_, life_, effect); }

  std::shared_ptr<World::Node> require(const std::string& path) const {
    auto node = world_.find(path);
    if (!node) refuse(Error::Kind::not_found, path);
    return node;
  }

  [[nodiscard]] FileInfo describe(const std::string& path) const {
    const auto node = world_.find(path);
    return {path.substr(path.rfind('/') + 1), node->directory, node->bytes.size(), 0,
            std::to_string(node->id)};
  }

  World& world_;
  int process_;
  std::uint64_t life_;
};

std::shared_ptr<Store> World::boot(int process) {
  return std::make_shared<SimulatedStore>(*this, process, processes_[process].life);
}

std::shared_ptr<World::Node> World::find(const std::string& path) const {
  const auto found = nodes_.find(path);
  return found == nodes_.end() ? nullptr : found->second;
}

std::shared_ptr<World::Node> World::add(const std::string& path, bool directory) {
  return nodes_[path] = std::make_shared<Node>(Node{directory, ++ids_});
}

std::vector<std::string> World::tree(const std::string& path) const {
  std::vector<std::string> paths;
  if (find(path)) paths.push_back(path);
  const std::string prefix = path + '/';
  for (auto node = nodes_.lower_bound(prefix); node != nodes_.end() && node->first.starts_with(prefix);
       ++node) {
    paths.push_back(node->first);
  }
  return paths;
}

std::vector<std::string> World::children(const std::string& directory) const {
  std::vector<std::string> paths = tree(directory);
  std::erase_if(paths, [&](const std::string& path) { return path.rfind('/') != directory.size(); });
  return paths;
}

std::map<std::string, std::string> World::files(const std::string& directory) const {
  std::map<std::string, std::string> found;
  for (const std::string& path : tree(directory)) {
    if (!find(path)->directory) found[path] = find(path)->bytes;
  }
  return found;
}

void World::run(const std::vector<std::function<void(int)>>& programs) {
  for (int process = 0; process < static_cast<int>(programs.size()); ++process)
    processes_[process].running = true;
  turn_ = 0;
  std::vector<std::jthread> threads;
  threads.reserve(programs.size());
  for (int process = 0; process < static_cast<int>(programs.size()); ++process) {
    threads.emplace_back([&, process] {
      await_turn(process);
      programs[process](process);
      processes_.at(process).running = false;
      pass_turn();
    });
  }
}

void World::await_turn(int process) {
  std::unique_lock lock(mutex_);
  processes_.at(process).turn.wait(lock, [&] { return turn_ == process; });
}

void World::pass_turn() {
  std::vector<int> awake;
  std::vector<int> paused;
  for (const auto& [number, process] : processes_) {
    if (process.running) (process.paused_until > steps ? paused : awake).push_back(number);
  }
  if (awake.empty()) awake = paused;
  if (awake.empty()) return;
  const std::lock_guard lock(mutex_);
  turn_ = awake[pick(awake.size())];
  processes_.at(turn_).turn.notify_one();
}

void World::step(int process, std::uint64_t life, const std::function<void()>& effect, bool may_be_late) {
  constexpr double switch_chance = 0.15;
  constexpr std::size_t longest_pause = 300;
  Process& self = processes_.at(process);
  const bool pauses = chance(faults.pause);
  if (pauses) self.paused_until = steps + pick(longest_pause);
  if (pauses || chance(switch_chance)) {
    pass_turn();
    await_turn(process);
  }
  ++steps;
  if (!late_.empty() && chance(0.05)) carry_out_late(pick(late_.size()));
  if (steps == faults.power_cut_at || chance(faults.power_cut)) cut_power();
  if (steps == faults.crash_at || chance(faults.crash)) ++self.life;
  if (life != self.life) throw Crash();

  const bool late = may_be_late && chance(faults.late_rename);
  if (late) late_.push_back(effect);
  if (!late && !chance(faults.lost_request)) {
    effect();
    if (!chance(faults.lost_reply)) return;
  }
  refuse(Error::Kind::unavailable, "no reply");
}

void World::carry_out_late(std::size_t index) {
  const std::function<void()> effect = late_[index];
  late_.erase(late_.begin() + static_cast<std::ptrdiff_t>(index));
  unless(Error::Kind::exists, [&] { unless(Error::Kind::not_found, effect); });
}

void World::cut_power() {
  for (auto& [number, process] : processes_) ++process.life;
  std::erase_if(nodes_, [&](const auto& entry) {
    Node& node = *entry.second;
    node.bytes.resize(node.synced + pick(node.bytes.size() - node.synced + 1));
    return !node.name_synced && chance(0.5);
  });
}

void World::heal() {
  faults = {};
  while (!late_.empty()) carry_out_late(0);
}

}  // namespace outfall::simulation
