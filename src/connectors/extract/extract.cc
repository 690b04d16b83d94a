#include "connectors/extract/extract.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/fail.h"

namespace outfall {
namespace {

class ExtractTask final : public BlockBolt {
 public:
  ExtractTask(const std::string& field, const RE2& pattern, std::size_t groups, BoltContext& context)
      : field_(field), pattern_(pattern), found_(groups + 1), context_(context) {}

  void execute(const Block& input) override {
    for (std::size_t row = 0; row < input.size(); ++row) {
      const Tuple tuple = input[row];
      Value* added = std::copy_n(&tuple[0], tuple.size(), context_.emit(tuple));
      const Value& value = field_.of(tuple);
      if (!value.has_text()) continue;
      const re2::StringPiece text(value.text().data(), value.text().size());
      if (!pattern_.Match(text, 0, text.size(), RE2::UNANCHORED, found_.data(),
                          static_cast<int>(found_.size())))
        continue;
      for (std::size_t group = 1; group < found_.size(); ++group) {
        if (found_[group].data() != nullptr)
          added[group - 1] = std::string_view(found_[group].data(), found_[group].size());
      }
    }
  }

 private:
  Field field_;
  const RE2& pattern_;
  std::vector<re2::StringPiece> found_;  // The whole match, and then its groups.
  BoltContext& context_;
};

class Extract final : public Operator {
 public:
  explicit Extract(const Setting& options)
      : field_(options["field"].text()),
        pattern_(options["pattern"].text(), RE2::Quiet),
        names_(options["into"].texts()) {
    if (!pattern_.ok()) options["pattern"].refuse("is not an RE2 pattern: " + pattern_.error());
    if (names_.empty() || std::ssize(names_) > pattern_.NumberOfCapturingGroups()) {
      options["into"].refuse(fmt::format("names {} fields, but the pattern has {} groups", names_.size(),
                                         pattern_.NumberOfCapturingGroups()));
    }
  }

  [[nodiscard]] Reads reads() const override { return {.fields = {field_}, .passes_on = true}; }
  [[nodiscard]] bool is_one_to_one() const override { return true; }

  [[nodiscard]] std::vector<Stream> streams(std::span<const Stream* const> inputs,
                                            const Reads& /*wanted*/) const override {
    const Stream& first = *inputs.front();
    static_cast<void>(first.index_of(field_));
    for (const Stream* input : inputs) {
      if (input->raw && input->fields == first.fields) continue;
      fail(Error::Kind::usage,
           "it takes raw records of one kind, which those of '{}' are not; use a parse bolt",
           input->component);
    }
    Stream output{.fields = first.fields, .raw = true};
    for (const std::string& name : names_) {
      if (std::ranges::count(output.fields, name) > 0)
        fail(Error::Kind::usage, "there is already a field '{}'; choose another name in `into`", name);
      output.fields.push_back(name);
    }
    return {output};
  }

  [[nodiscard]] std::unique_ptr<BlockBolt> make_task(BoltContext& context) override {
    return std::make_unique<ExtractTask>(field_, pattern_, names_.size(), context);
  }

 private:
  const std::string field_;
  const RE2 pattern_;
  const std::vector<std::string> names_;
};

}  // namespace

void register_extract(Registry& registry) {
  registry.bolts.push_back(
      {"extract",
       "Adds fields to raw records, which stay raw, from the groups of a regular expression",
       {{.name = "pattern", .help = "An RE2 pattern, which may match anywhere", .required = true},
        {.name = "into",
         .shape = Option::Shape::list,
         .help = "A new field for each of its first groups; null where it does not match",
         .required = true},
        {.name = "field", .fallback = "value", .help = "The field whose text is searched"}},
       [](const Setting& options, const Registry&) { return std::make_shared<Extract>(options); }});
}

}  // namespace outfall
