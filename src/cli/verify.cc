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

std::vector<FileVerdict> check_files(const std::vector<Audit::File>& files, const State& state,
                                     const Arguments& arguments) {
  const bool quick = arguments[quick_flag].flag();
  constexpr int width = 8;
  // By their URLs, so that all runs of one sink share its connections.
  std::map<std::vector<std::string>, std::vector<Location>> opened;
  std::vector<const std::vector<Location>*> directories;
  directories.reserve(files.size());
  for (const Audit::File& file : files) {
    const auto assumed = state.sinks.find(file.output.sink);
    if (!file.whereabouts && assumed == state.sinks.end()) {
      fail(Error::Kind::usage, "the ledger does not say where '{}' put its files; name the topology file",
           file.output.sink);
    }
    const Whereabouts& whereabouts = file.whereabouts ? *file.whereabouts : assumed->second;
    const auto [place, is_new] = opened.try_emplace(whereabouts.directories);
    StoreOptions login = state.login;
    if (!arguments[user_flag]) login.user = whereabouts.user;
    for (const std::string& url : whereabouts.directories) {
      if (is_new) place->second.push_back(open_store(url, login));
    }
    if (is_new && file.output.sink == rejected_stream().name)
      place->second.push_back({state.location.store, Layout(state.location).retried()});
    directories.push_back(&place->second);
  }

  std::vector<FileVerdict> verdicts(files.size());
  for_each_index(files.size(), width,
                 [&](std::size_t i) { verdicts[i] = check_file(files[i].output, *directories[i], quick); });
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (files[i].output.sink == rejected_stream().name && verdicts[i].kind == moved)
      verdicts[i].kind = intact;
  }
  return verdicts;
}

Exit verify(const Arguments& arguments, Registry& registry) {
  const State state = read_state(arguments, registry);
  Audit audit = audit_ledger(state.location);
  std::erase_if(audit.files, [](const Audit::File& file) {
    return file.whereabouts && file.whereabouts->directories.empty();
  });

  for (const std::string& problem : audit.breaks) say("broken: " + problem);
  for (const Audit::Seek& seek : audit.seeks)
    say(fmt::format("on purpose: {}: {}", show_time(seek.time_ms), describe_seek(seek.move)));
  const std::vector<FileVerdict> verdicts = check_files(audit.files, state, arguments);
  for (const FileVerdict& verdict : verdicts) {
    if (verdict.kind == damaged) say(fmt::format("damaged: {}: {}", verdict.url, verdict.cause));
    if (verdict.kind == removed) say("removed: " + verdict.url);
  }

  const auto count = [&](FileVerdict::Kind kind) {
    return std::ranges::count(verdicts, kind, &FileVerdict::kind);
  };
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
