// The first byte chooses the options, and the rest is a file of CSV or delimited text.
#include "api/testing/fuzzing.h"
#include "connectors/parse/record_parser.h"
#include "connectors/parse/table_start.h"

namespace outfall::parse {
namespace {

const std::vector<std::map<std::string, std::string>> choices{
    {{"format", "csv"}},
    {{"format", "csv"}, {"columns", "a,b,c,d"}, {"schema", "a:long,b:decimal(9,2),c:timestamp,d:double"}},
    {{"format", "csv"}, {"header", "true"}, {"delimiter", ";"}},
    {{"format", "delimited"}, {"columns", "a,b,c"}, {"delimiter", "||"}},
};

void parse_file(std::string_view input) {
  if (input.empty()) return;
  const auto& choice = choices[static_cast<std::uint8_t>(input[0]) % choices.size()];
  const ParseOptions options(apply_options(Setting::of_address({"parse", choice}), ParseOptions::declare()),
                             {});
  const Stream lines{.fields = {"value", "path"}, .raw = true};
  const Stream* const inputs = &lines;
  const Stream output{.fields = output_fields(options, {&inputs, 1}, {.fields = {"a"}, .all = true})};
  const Layout layout(options, lines, output);
  const auto parser = make_parser(options, layout);

  const auto head = std::make_shared<const std::string>(std::string(input.substr(1)) + '\n');
  const Split file(Split("in", "file", std::nullopt), "file", head);
  const RowEnd row_end = rows_of_tables(options)(head);
  std::int64_t line = 0;
  for (std::string_view rest = *head; !rest.empty();) {
    const std::size_t end = row_end ? row_end(rest, rest.find('\n'), false) : rest.find('\n');
    fuzzing::require(end <= rest.size());
    const std::vector<char> row(rest.begin(), rest.begin() + end);  // A copy, so that overruns show.
    rest.remove_prefix(std::min(end + 1, rest.size()));
    const Origin origin{&file, ++line, 0, bare_line({row.data(), row.size()})};
    if (options.is_blank(origin.bytes)) continue;
    Block block(lines);
    *block.add(&origin) = origin.bytes;
    Block parsed(output);
    try {
      parser->parse({origin.bytes, block, 0}, parsed.add(&origin), parsed);
    } catch (const Failure&) {
      continue;  // A dead letter.
    }
  }
}

std::vector<std::string> seeds() {
  return {
      "0A title\n\na,b\n1,\"two\nlines, \"\"quoted\"\"\"\r\n", "0sep=;\na;b\n1;2\n", "0a\tb\n1\t2\n",
      "1a,b,c,d\n-1,2.50,2026-03-01T12:00:00.5+01:00,1e3\n",   "2\"a\";b\né;\n",     "3x||y||z\n1||||3\n"};
}

}  // namespace
}  // namespace outfall::parse

OUTFALL_FUZZ_TARGET(outfall::parse::seeds, outfall::parse::parse_file, std::nullptr_t)
