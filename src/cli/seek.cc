#include <exception>

#include "base/fail.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/state.h"

namespace outfall::cli {
namespace {

const Option to_flag{.name = "to",
                     .help =
                         "Where to go on from: earliest, latest, an offset; for Kafka a time; for MySQL "
                         "snapshot, next, GTIDs or FILE:OFFSET"};
const Option spout_flag{.name = "spout",
                        .help = "Whose split it is, if several spouts have one of that name"};

// A file's split is named by its URL, in which an @ is plain text.
bool is_file(std::string_view split) { return split.find("://") != std::string_view::npos; }

// A file's path in its store, or what stands before the @ of any other split.
std::string_view short_name(std::string_view split) {
  if (!is_file(split)) return split.substr(0, split.rfind('@'));
  return split.substr(split.find('/', split.find("://") + 3));
}

// The splits that a user's word may mean, each at its position. Whole names go before shortened ones.
std::vector<Range> match_splits(const LedgerState& ledger, const std::string& word,
                                const Setting& only_spout) {
  std::string url;
  unless(Error::Kind::usage, [&] { url = open_store(word, {.remote = RemoteOptions()}).url(); });
  std::vector<Range> whole;
  std::vector<Range> shortened;
  for (const auto& source : ledger.positions) {
    const std::string& spout = source.first;
    if (only_spout && !only_spout.is(spout)) continue;
    ledger.walk(spout)([&](const std::string& split, const Position& position) {
      if (split == word) whole.push_back({spout, split, position});
      if (short_name(split) == word || split == url) shortened.push_back({spout, split, position});
    });
  }
  return whole.empty() ? shortened : whole;
}

Range find_split(const LedgerState& ledger, const std::string& word, const Setting& only_spout) {
  if (only_spout && !ledger.positions.contains(only_spout.value)) {
    only_spout.refuse(fmt::format("the ledger has no spout '{}'", only_spout.value));
  }
  const std::vector<Range> matches = match_splits(ledger, word, only_spout);
  if (matches.empty())
    fail(Error::Kind::usage, "the ledger has no split '{}'; 'outfall status' lists them", word);
  if (matches.size() > 1) {
    std::vector<std::string> choices;
    choices.reserve(matches.size());
    for (const Range& match : matches)
      choices.push_back(fmt::format("{} --spout {}", match.split, match.source));
    fail(Error::Kind::usage, "'{}' could be several splits; name one of: {}", word, join(choices, ", "));
  }
  return matches.front();
}

// The ledger of `land` may hold several sources under one name, of which one knows the split.
Position locate(const State& state, const Range& move, std::string_view where, const Registry& registry) {
  std::exception_ptr refusal;
  for (const NamedSource& source : state.sources) {
    if (source.name != move.source) continue;
    try {
      return source.open(registry)->locate(move.split, *move.from, where);
    } catch (const Error& error) {
      if (!refusal || error.kind() == Error::Kind::usage) refusal = std::current_exception();
    }
  }
  if (refusal) std::rethrow_exception(refusal);
  fail(Error::Kind::usage, "the topology no longer has the spout '{}'", move.source);
}

Exit seek(const Arguments& arguments, Registry& registry) {
  const Setting where = arguments[to_flag];
  if (!where) fail(Error::Kind::usage, "--to is missing: {}", to_flag.help);
  const State state = read_state(arguments, registry);
  Range move = find_split(state.status.state, arguments.operands[1], arguments[spout_flag]);
  move.to = locate(state, move, where.text(), registry);
  if (move.to.offset == move.from->offset && move.to.detail == move.from->detail) {
    print(printable(fmt::format("{} is already at {}.", move.split, show_count(move.to.offset))) + '\n');
    return Exit::done;
  }
  if (!unless(Error::Kind::superseded, [&] { record_seek(state.location, move); })) {
    fail(Error::Kind::failed, "a worker moved {} meanwhile, so nothing was changed; try again", move.split);
  }
  print(printable(describe_seek(move)) + '\n');
  return Exit::done;
}

}  // namespace

std::string describe_seek(const Range& move) {
  const std::int64_t from = move.from->offset;
  const std::int64_t to = move.to.offset;
  const std::string_view unit = is_file(move.split) ? "byte" : "offset";
  const std::string moved =
      fmt::format("Moved {} of {} from {} to {}", move.split, move.source, show_count(from), show_count(to));
  if (to > from)
    return fmt::format("{}: skipping {}, which will never land.", moved, count_of(to - from, unit));
  if (to < from) return fmt::format("{}: {} will land again.", moved, count_of(from - to, unit));
  return moved + ".";
}

Command seek_command() {
  return {.name = "seek",
          .summary = "Move a position on purpose, and record that",
          .operands = {"STATE", "SPLIT"},
          .details = state_help +
                     " SPLIT is TOPIC/PARTITION, a file's path, or a name as status shows it. Moving "
                     "forward skips records for good; moving back lands them a second time. Running "
                     "workers follow within seconds.",
          .flags = {{"Options", {to_flag, spout_flag, set_flag, user_flag, kerberos_option, tls_option}}},
          .examples = {"outfall seek ./lake access/3 --to earliest",
                       "outfall seek access-logs.yaml access/0 --to 2026-03-01T12:00:00Z",
                       "outfall seek ./lake ./logs/web.log --to 0"},
          .run = seek};
}

}  // namespace outfall::cli
