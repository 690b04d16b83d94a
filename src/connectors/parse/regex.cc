#include <re2/re2.h>

#include "base/text.h"
#include "connectors/parse/record_parser.h"
#include "outfall/error.h"

namespace outfall::parse {
namespace {

RE2::Options regex_options() {
  RE2::Options options(RE2::Quiet);
  // Or a closing .* would drop all but the first line of a record.
  options.set_dot_nl(true);
  return options;
}

// Java writes a named group as (?<name>...), which only newer releases of RE2 take.
std::string in_re2_syntax(std::string pattern) {
  RE2::GlobalReplace(&pattern, R"(((?:^|[^\\])(?:\\\\)*\(\?)(<\w+>))", R"(\1P\2)");
  return pattern;
}

class RegexParser final : public RecordParser {
 public:
  explicit RegexParser(const ParseOptions& options)
      : columns_(options.columns),
        regex_(in_re2_syntax(options.pattern), regex_options()),
        groups_(columns_.back().index + 1) {
    for (const Column& column : columns_) types_.push_back(options.type_of(column.name));
  }

  bool parse(const Record& record, Value* values, Block& arena) override {
    const std::string_view text = record.text;
    // A match would end at the first bad byte, and cut its field short.
    if (!is_utf8(text)) throw Failure("it is not UTF-8 text, which a pattern requires");
    if (!regex_.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, groups_.data(),
                      static_cast<int>(groups_.size()))) {
      throw Failure("it does not match the pattern");
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const re2::StringPiece group = groups_[columns_[i].index];
      if (group.data() == nullptr) continue;
      const std::string_view cell(group.data(), group.size());
      values[i] = types_[i] == nullptr ? Value(cell) : types_[i]->convert(cell, arena);
    }
    return true;
  }

 private:
  const std::vector<Column>& columns_;
  const RE2 regex_;
  std::vector<re2::StringPiece> groups_;
  std::vector<const FieldType*> types_;
};

}  // namespace

std::vector<Column> named_groups(const Setting& pattern) {
  const RE2 regex(in_re2_syntax(pattern.text()), regex_options());
  if (!regex.ok()) pattern.refuse("is not an RE2 pattern: " + regex.error());
  std::vector<Column> columns;
  for (const auto& [index, name] : regex.CapturingGroupNames()) {
    columns.push_back({name, static_cast<std::size_t>(index)});
  }
  if (columns.empty()) pattern.refuse(R"(has no named group, such as (?P<status>\d+))");
  return columns;
}

std::unique_ptr<RecordParser> make_regex_parser(const ParseOptions& options) {
  return std::make_unique<RegexParser>(options);
}

}  // namespace outfall::parse
