#include "connectors/filter/filter.h"

#include <algorithm>

#include "base/fail.h"
#include "connectors/filter/condition.h"

namespace outfall {
namespace filter {
namespace {

class FilterTask final : public BlockBolt {
 public:
  FilterTask(const Setting& where, BoltContext& context) : condition_(where), context_(context) {}

  void execute(const Block& input) override {
    std::uint64_t dropped = 0;
    for (std::size_t row = 0; row < input.size(); ++row) {
      const Tuple tuple = input[row];
      if (condition_.holds(tuple)) {
        std::copy_n(&tuple[0], tuple.size(), context_.emit(tuple));
      } else {
        ++dropped;
      }
    }
    context_.count("records filtered out", dropped);
  }

 private:
  Condition condition_;
  BoltContext& context_;
};

class Filter final : public Operator {
 public:
  explicit Filter(const Setting& options) : where_(options["where"]) { Condition(where_).add_fields(reads_); }

  [[nodiscard]] Reads reads() const override { return reads_; }

  [[nodiscard]] std::vector<Stream> streams(std::span<const Stream* const> inputs,
                                            const Reads& /*wanted*/) const override {
    const Stream& first = *inputs.front();
    for (const std::string& field : reads_.fields) static_cast<void>(first.index_of(field));
    for (const Stream* input : inputs) {
      if (input->fields == first.fields && input->raw == first.raw) continue;
      fail(Error::Kind::usage,
           "its inputs '{}' and '{}' have different fields; give each a filter of its own", first.component,
           input->component);
    }
    return {{.fields = first.fields, .raw = first.raw, .cells = first.cells}};
  }

  [[nodiscard]] std::unique_ptr<BlockBolt> make_task(BoltContext& context) override {
    return std::make_unique<FilterTask>(where_, context);
  }

 private:
  const Setting where_;
  Reads reads_{.passes_on = true};
};

}  // namespace
}  // namespace filter

void register_filter(Registry& registry) {
  registry.bolts.push_back(
      {"filter",
       "Passes on the tuples that meet a condition",
       {{.name = "where",
         .shape = Option::Shape::map,
         .help =
             "{field: NAME, TEST: VALUE} with eq, ne, lt, le, gt, ge, in, matches or is_null; or all, any "
             "or not of such conditions",
         .required = true}},
       [](const Setting& options, const Registry&) { return std::make_shared<filter::Filter>(options); }});
}

}  // namespace outfall
