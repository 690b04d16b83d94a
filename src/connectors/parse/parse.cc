#include "connectors/parse/parse.h"

#include <map>

#include "connectors/parse/avro_schemas.h"
#include "connectors/parse/record_parser.h"
#include "connectors/parse/table_start.h"
#include "outfall/error.h"

namespace outfall {
namespace parse {
namespace {

class ParseTask final : public BlockBolt {
 public:
  ParseTask(const ParseOptions& options, BoltContext& context) : options_(options), context_(context) {}

  void execute(const Block& input) override {
    const Reading& reading = reading_of(input.stream());
    const std::shared_ptr<const Block> owner = input.shared_from_this();
    reading.parser->begin_block();
    for (std::size_t row = 0; row < input.size(); ++row) {
      const Tuple tuple = input[row];
      const Value& value = tuple[reading.layout.text_field];
      // Not `emit`, since values may need the arena of the very block that holds their row.
      Block& output = context_.output();
      const std::size_t rows_before = output.size();
      try {
        if (value.is_null()) {
          context_.count("tombstones skipped", 1);
        } else if (const std::string_view text = is_text_ ? bare_line(value.text()) : value.text();
                   is_text_ && options_.is_blank(text)) {
          context_.count("empty lines skipped", 1);
        } else {
          output.hold(owner);
          Value* values = output.add(tuple.origin());
          for (const auto& [slot, field] : reading.inherited) values[slot] = tuple[field];
          if (reading.layout.record_type) values[*reading.layout.record_type] = options_.declared_type;
          if (reading.parser->parse({text, input, row}, values, output)) continue;
          context_.count(reading.parser->last_skipped(), 1);
        }
      } catch (const Failure& failure) {
        context_.reject(tuple, failure.what());
      }
      output.truncate(rows_before);
    }
  }

 private:
  struct Reading {
    Reading(const ParseOptions& options, const Stream& input, const Stream& output)
        : layout(options, input, output), parser(make_parser(options, layout)) {
      for (std::size_t slot = 0; slot < layout.slots.size(); ++slot) {
        if (const auto field = layout.slots[slot].inherited) inherited.emplace_back(slot, *field);
      }
    }

    Layout layout;
    std::unique_ptr<RecordParser> parser;
    std::vector<std::pair<std::size_t, std::size_t>> inherited;
  };

  const Reading& reading_of(const Stream& input) {
    return readings_.try_emplace(&input, options_, input, context_.output().stream()).first->second;
  }

  const ParseOptions& options_;
  BoltContext& context_;
  const bool is_text_ = !options_.avro;
  std::map<const Stream*, Reading> readings_;
};

class Parse final : public Operator {
 public:
  Parse(const Setting& options, const Registry& registry) : options_(options, registry) {}

  [[nodiscard]] Reads reads() const override {
    const bool reads_files = options_.is_table() && options_.field == "value";
    return {.fields = {options_.field},
            .passes_on = true,
            .rows = reads_files ? rows_of_tables(options_) : nullptr};
  }
  [[nodiscard]] std::vector<Stream> streams(std::span<const Stream* const> inputs,
                                            const Reads& wanted) const override {
    return {{.fields = output_fields(options_, inputs, wanted), .cells = options_.is_table()}};
  }
  [[nodiscard]] bool is_one_to_one() const override { return true; }
  void check_lookups() override {
    if (options_.avro) options_.avro->check();
  }
  [[nodiscard]] std::unique_ptr<BlockBolt> make_task(BoltContext& context) override {
    return std::make_unique<ParseTask>(options_, context);
  }

 private:
  const ParseOptions options_;
};

}  // namespace

std::unique_ptr<RecordParser> make_parser(const ParseOptions& options, const Layout& layout) {
  if (options.avro) return make_avro_parser(options, layout);
  if (options.is_table()) return make_table_parser(options, layout);
  return options.format == Format::json ? make_json_parser(layout) : make_regex_parser(options);
}

}  // namespace parse

void register_parse(Registry& registry) {
  registry.bolts.push_back(
      {"parse", "Turns a field's text into fields. A spout's `parse` takes the same options",
       parse::ParseOptions::declare(), [](const Setting& options, const Registry& known) {
         return std::make_shared<parse::Parse>(options, known);
       }});
}

}  // namespace outfall
