// The input is tried as each kind of document. What is read must be written and read back unchanged.
#include "api/testing/fuzzing.h"
#include "ledger/json.h"

namespace outfall {
namespace {

template <class Document>
void try_as(std::string_view json) {
  std::string written;
  unless(Error::Kind::failed, [&] { written = encode(decode<Document>(json, "input")); });
  if (!written.empty()) fuzzing::require(encode(decode<Document>(written, "output")) == written);
}

void parse(std::string_view json) {
  try_as<Entry>(json);
  try_as<LedgerState>(json);
  try_as<RunRecord>(json);
  try_as<Holdings>(json);
  try_as<Note>(json);
  try_as<LastError>(json);
}

std::vector<std::string> seeds() {
  const Endpoint endpoint{"in", {"kafka", {{"topics", "a"}}}};
  const Output output{.sink = "out", .staged = "1", .name = "not UTF-8: \xff", .length = 9};
  const Entry entry{.run = "run",
                    .ranges = {{"in", "a/0", Position{1}, Position{2}}},
                    .outputs = {output},
                    .sources = {endpoint},
                    .passages = {{"out", {}}},
                    .completion = Completion{"out", 1, {"day=1"}},
                    .whereabouts = {{"out", {{"/lake"}, "flume"}}}};
  const LedgerState state{.positions = {{"in", {{"a/0", Position{2}}}}},
                          .sources = {endpoint},
                          .unfinished = {{"run", {output}}},
                          .turns = {{1, 0, "run", output}},
                          .last_turns = {{"out", 1}},
                          .clocks = {{"out", {.splits = {{"a/0", {}}}, .partitions = {{"day=1", {}}}}}},
                          .segments = {{1, 2, 3}}};
  return {encode(entry),  encode(state),       encode(RunRecord{.sinks = {endpoint}}),
          encode(Note()), encode(LastError()), encode(Holdings{{{"in", {"a/0"}}}})};
}

}  // namespace
}  // namespace outfall

// `parse` lets no refusal out.
OUTFALL_FUZZ_TARGET(outfall::seeds, outfall::parse, std::nullptr_t)
