#include "connectors/select/select.h"

#include <algorithm>

#include "base/text.h"

namespace outfall {
namespace {

class SelectTask final : public BlockBolt {
 public:
  SelectTask(const std::vector<std::string>& sources, BoltContext& context)
      : sources_(sources.begin(), sources.end()), context_(context) {}

  void execute(const Block& input) override {
    for (std::size_t row = 0; row < input.size(); ++row) {
      const Tuple tuple = input[row];
      Value* values = context_.emit(tuple);
      for (Field& source : sources_) *values++ = source.of(tuple);
    }
  }

 private:
  std::vector<Field> sources_;
  BoltContext& context_;
};

class Select final : public Operator {
 public:
  explicit Select(const Setting& fields) {
    if (fields.kind == Setting::Kind::text) {
      for (const std::string& name : split(fields.value, ',')) add(trim(name), trim(name));
    } else {
      for (const Setting& item : fields.list()) read_item(item);
    }
    if (names_.empty()) fields.refuse("names no field");
  }

  [[nodiscard]] bool is_one_to_one() const override { return true; }
  [[nodiscard]] Reads reads() const override { return {{sources_.begin(), sources_.end()}}; }

  [[nodiscard]] std::vector<Stream> streams(std::span<const Stream* const> inputs,
                                            const Reads& /*wanted*/) const override {
    for (const Stream* input : inputs) {
      for (const std::string& source : sources_) static_cast<void>(input->index_of(source));
    }
    // Beside other fields it is one among them, or a sink would write it alone.
    const bool only_value = names_ == std::vector<std::string>{"value"} && sources_ == names_;
    return {{.fields = names_, .raw = only_value && std::ranges::all_of(inputs, &Stream::raw)}};
  }

  [[nodiscard]] std::unique_ptr<BlockBolt> make_task(BoltContext& context) override {
    return std::make_unique<SelectTask>(sources_, context);
  }

 private:
  void read_item(const Setting& item) {
    if (item.kind != Setting::Kind::map) return add(item.text(), item.text());
    for (const Setting& renamed : item.items) add(renamed.key, renamed.text());
  }

  void add(std::string_view name, std::string_view source) {
    names_.emplace_back(name);
    sources_.emplace_back(source);
  }

  std::vector<std::string> names_;
  std::vector<std::string> sources_;
};

}  // namespace

void register_select(Registry& registry) {
  registry.bolts.push_back(
      {"select",
       "Chooses, orders and renames fields",
       {{.name = "fields",
         .shape = Option::Shape::map,
         .help = "A list of fields, in which {new: old} renames one",
         .required = true}},
       [](const Setting& options, const Registry&) { return std::make_shared<Select>(options["fields"]); }});
}

}  // namespace outfall
