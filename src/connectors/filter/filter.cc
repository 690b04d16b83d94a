#include "connectors/filter/filter.h"

#include <algorithm>
#include <deque>

#include "base/fail.h"
#include "connectors/filter/condition.h"
#include "connectors/filter/redis_key.h"

namespace outfall {
namespace filter {
namespace {

class FilterTask final : public BlockBolt {
 public:
  // `keys` are those that `where` names, in its order.
  FilterTask(const Setting& where, std::deque<RedisKey>& keys, BoltContext& context)
      : keys_(keys),
        condition_(where, [this](const Setting&) -> auto& { return members_.emplace_back(); }),
        context_(context) {
    for (RedisKey& key : keys) key.follow(context.info().memory * context.info().count / keys.size());
  }

  void execute(const Block& input) override {
    for (std::size_t i = 0; i < keys_.size(); ++i) members_[i] = keys_[i].latest(context_);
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
    // An idle task must not keep outdated members in memory.
    for (auto& members : members_) members.reset();
  }

 private:
  std::deque<RedisKey>& keys_;
  std::deque<std::shared_ptr<const Members>> members_;
  Condition condition_;
  BoltContext& context_;
};

class Filter final : public Operator {
 public:
  explicit Filter(const Setting& options) : where_(options["where"]) {
    const std::shared_ptr<const Members> none;
    const auto note_key = [&](const Setting& in) -> auto& {
      keys_.emplace_back(in);
      return none;
    };
    Condition(where_, note_key).add_fields(reads_);
  }

  [[nodiscard]] bool is_one_to_one() const override { return true; }
  void check_lookups() override {
    for (const RedisKey& key : keys_) key.check();
  }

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
    return std::make_unique<FilterTask>(where_, keys_, context);
  }

 private:
  const Setting where_;
  Reads reads_{.passes_on = true};
  std::deque<RedisKey> keys_;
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
             "or not of such conditions. `in` takes a list, or {redis: URL, key: NAME, refresh: 10s}",
         .required = true}},
       [](const Setting& options, const Registry&) { return std::make_shared<filter::Filter>(options); }});
}

}  // namespace outfall
