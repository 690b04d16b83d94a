#include <algorithm>

#include "base/fail.h"
#include "base/pool.h"
#include "base/text.h"
#include "base/times.h"
#include "cli/output.h"
#include "cli/state.h"
#include "engine/plan.h"
#include "ledger/audit.h"

namespace outfall::cli {
namespace {

using enum FileVerdict::Kind;

const Option quick_flag{
    .name = "quick", .shape = Option::Shape::flag, .help = "Compare only each file's length, and read none"};

void say(const std::string& line) { print(printable(line) + '\n'); }

// Checks files a batch at a time, side by side, and names those that are not intact.
class FileChecker {
 public:
  FileChecker(const State& state, const Arguments& arguments) : state_(state), arguments_(arguments) {}

  void add(Audit::File file) {
    constexpr std::size_t batch_size = 4096;
    const auto assumed = state_.sinks.find(file.output.sink);
    if (file.whereabouts == nullptr && assumed == state_.sinks.end()) {
      fail(Error::Kind::usage, "the ledger does not say where '{}' put its files; name the topology file",
           file.output.sink);
    }
    const Whereabouts& whereabouts = file.whereabouts != nullptr ? *file.whereabouts : assumed->second;
    if (whereabouts.directories.empty()) return;
    const std::vector<Location>& directories = open(file.output.sink, whereabouts);
    waiting_.push_back({std::move(file.output), &directories});
    if (waiting_.size() == batch_size) check_waiting();
  }

  void check_waiting() {
    constexpr int width = 8;
    const bool quick = arguments_[quick_flag].flag();
    std::ranges::sort(waiting_, {}, [](const Waiting& file) { return std::string_view(file.output.name); });
    std::vector<FileVerdict> verdicts(waiting_.size());
    for_each_index(waiting_.size(), width, [&](std::size_t i) {
      verdicts[i] = check_file(waiting_[i].output, *waiting_[i].directories, quick);
      if (waiting_[i].output.sink == rejected_stream().name && verdicts[i].kind == moved)
        verdicts[i].kind = intact;
    });
    waiting_.clear();
    std::string lines;
    for (const FileVerdict& verdict : verdicts) {
      ++counts[verdict.kind];
      if (verdict.kind == damaged)
        lines += printable(fmt::format("damaged: {}: {}", verdict.url, verdict.cause)) + '\n';
      if (verdict.kind == removed) lines += printable("removed: " + verdict.url) + '\n';
    }
    print(lines);
  }

  std::map<FileVerdict::Kind, std::uint64_t> counts;

 private:
  struct Waiting {
    Output output;
    const std::vector<Location>* directories;
  };

  const std::vector<Location>& open(const std::string& sink, const Whereabouts& whereabouts) {
    const auto [place, is_new] = opened_.try_emplace(whereabouts.directories);
    if (!is_new) return place->second;
    StoreOptions login = state_.login;
    if (!arguments_[user_flag]) login.user = whereabouts.user;
    for (const std::string& url : whereabouts.directories) place->second.push_back(open_store(url, login));
    if (sink == rejected_stream().name)
      place->second.push_back({state_.location.store, Layout(state_.location).retried()});
    return place->second;
  }

  const State& state_;
  const Arguments& arguments_;
  // By their URLs, so that all runs of one sink share its connections.
  std::map<std::vector<std::string>, std::vector<Location>> opened_;
  std::vector<Waiting> waiting_;
};

Exit verify(const Arguments& arguments, Registry& registry) {
  const State state = read_state(arguments, registry);
  FileChecker checker(state, arguments);
  const Audit audit = audit_ledger(state.location, [&](Audit::File file) { checker.add(std::move(file)); });

  for (const std::string& problem : audit.breaks) say("broken: " + problem);
  for (const Audit::Seek& seek : audit.seeks)
    say(fmt::format("on purpose: {}: {}", show_time(seek.time_ms), describe_seek(seek.move)));
  checker.check_waiting();

  const auto count = [&](FileVerdict::Kind kind) { return checker.counts[kind]; };
  say(fmt::format("Ranges: {} from {} in {}, {}.", count_of(audit.records, "record"),
                  count_of(audit.splits, "split"), count_of(audit.entries, "ledger step"),
                  !audit.breaks.empty() ? "with " + count_of(audit.breaks.size(), "break")
                  : audit.seeks.empty()
                      ? "with no gap or overlap"
                      : "with no gap or overlap but for " + count_of(audit.seeks.size(), "seek")));
  say(
      fmt::format("Files: {} intact, {} intact where an action moved them, {} removed, {} damaged, {} still "
                  "in a worker's hands.",
                  show_count(count(intact)), show_count(count(moved)), show_count(count(removed)),
                  show_count(count(damaged)), show_count(audit.unsettled_files)));
  if (const std::uint64_t rejected = state.status.state.rejected; rejected > 0)
    say(fmt::format("Rejected: {}, not yet landed by 'outfall retry'.", count_of(rejected, "record")));
  return audit.breaks.empty() && count(damaged) == 0 ? Exit::done : Exit::failed;
}

}  // namespace

Command verify_command() {
  return {
      .name = "verify",
      .summary = "Prove that the committed ranges have no gap, and that the files are intact",
      .operands = {"STATE"},
      .details = state_help +
                 " It is only read, so this is safe beside running workers. A gap or a damaged file gives "
                 "exit status 1; removed files and seeks are listed.",
      .flags = {{"Options", {quick_flag, set_flag, user_flag, kerberos_option, tls_option}}},
      .examples = {"outfall verify ./lake", "outfall verify access-logs.yaml --quick"},
      .run = verify};
}

}  // namespace outfall::cli
