// A plug-in that adds a bolt and a record format, for plugin.yaml.
#include <outfall/outfall.h>

using namespace outfall;

class Measure : public BasicBolt {
 public:
  void declare(Outputs& outputs) const override { outputs.fields({"length", "line"}); }

  void execute(const Tuple& tuple, Emitter& out) override {
    out.emit(tuple["value"].text().size(), tuple["value"]);
  }
};

// length=5 line="hello"
class Pairs : public RecordFormat {
 public:
  explicit Pairs(const Setting& options) : equals_(options["equals"].text()) {}

  [[nodiscard]] std::string extension() const override { return ".log"; }

  bool write(const Tuple& tuple, Buffer& out) override {
    for (std::size_t i = 0; i < tuple.size(); ++i) {
      out.append(tuple.stream().fields[i]);
      out.append(equals_);
      tuple[i].append_json(out);
      out.push_back(i + 1 < tuple.size() ? ' ' : '\n');
    }
    return true;
  }

 private:
  std::string equals_;
};

static void add_parts(Registry& registry) {
  registry.bolts.push_back(component_type<Measure>("measure"));
  registry.add_format<Pairs>("pairs", {{.name = "equals", .fallback = "="}});
}

OUTFALL_PLUGIN(add_parts);
