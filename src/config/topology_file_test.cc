#include "config/topology_file.h"

#include "config/testing/settings.h"
#include "config/yaml.h"

namespace outfall {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class IdleOperator : public Operator {
  [[nodiscard]] std::vector<Stream> streams(std::span<const Stream* const> /*inputs*/,
                                            const Reads&) const override {
    return {};
  }
  std::unique_ptr<BlockBolt> make_task(BoltContext& /*context*/) override { return nullptr; }
};

// Its component types keep the options that they were given.
class TopologyFile : public testing::Test {
 protected:
  TopologyFile() {
    const auto keep = [this](const Setting& options, const Registry& /*registry*/) {
      made_.push_back(show(options));
      return nullptr;
    };
    const auto make_bolt = [keep](const Setting& options, const Registry& registry) {
      keep(options, registry);
      return std::make_shared<IdleOperator>();
    };
    registry_.spouts = {{"kafka", "", {{.name = "start", .fallback = "earliest"}}, keep}};
    registry_.bolts = {{"files", "", {{"url"}, {"user"}, {"file_name"}, {"rotate"}}, make_bolt},
                       {"count", "", {}, make_bolt}};
  }

  Topology build(const std::string& top,
                 const std::string& bolts = "lake: {type: files, input: in, url: /d}") {
    made_.clear();
    return build_topology(
        parse_yaml_file("spouts: {in: {type: kafka, parallelism: 3}}\nbolts: {" + bolts + "}\n" + top,
                        "t.yaml"),
        registry_);
  }
  template <class... Texts>
  std::string refused(const Texts&... texts) {
    return refusal([&] { return build(texts...); });
  }

  Registry registry_;
  std::vector<std::string> made_;
};

TEST_F(TopologyFile, Defaults) {
  const Topology topology = build("name: logs");
  EXPECT_EQ(topology.state, "/d/.outfall/logs");
  EXPECT_EQ(topology.state_user, "");
  EXPECT_EQ(topology.memory, Topology().memory);
  EXPECT_EQ(topology.commit_every, std::nullopt);
  EXPECT_EQ(topology.spouts.at(0).name, "in");
  EXPECT_EQ(topology.spouts.at(0).parallelism, 3);
  EXPECT_EQ(topology.bolts.at(0).parallelism, std::nullopt);
  EXPECT_THAT(
      made_,
      ElementsAre("{start: 'earliest'}", "{url: '/d'}",
                  "{url: '/d/.outfall/logs/rejected', file_name: "
                  "'%Y%m%dT%H%M%S-{task}-{rotation}.jsonl', rotate: {size: '128MB', every: 'commit'}}"));
}

TEST_F(TopologyFile, TheStateFollowsTheFirstFileSink) {
  const std::string bolts =
      "n: {type: count, input: in}, z: {type: files, input: n, url: /z/, user: ann}, "
      "a: {type: files, input: n, url: /a, user: bob}";
  EXPECT_EQ(build("name: logs", bolts).state, "/z/.outfall/logs");
  const Topology topology = build("name: logs\nstate: /s", bolts);
  EXPECT_EQ(topology.state, "/s");
  EXPECT_EQ(topology.state_user, "ann");
  EXPECT_THAT(made_.back(), HasSubstr("url: '/s/rejected', user: 'ann'"));
  EXPECT_THAT(refused("name: logs", "n: {type: count, input: in}"), HasSubstr("t.yaml: needs 'state'"));
}

TEST_F(TopologyFile, Inputs) {
  const auto inputs =
      build("name: t\nstate: /s",
            "n: {type: count, input: [in, {from: b, stream: s, grouping: fields, fields: [x, y]}, "
            "{from: c, grouping: all}]}")
          .bolts.at(0)
          .inputs;
  ASSERT_EQ(inputs.size(), 3);
  EXPECT_EQ(std::tie(inputs[0].from, inputs[0].stream, inputs[0].grouping),
            std::tuple("in", "default", Grouping::shuffle));
  EXPECT_EQ(std::tie(inputs[1].from, inputs[1].stream, inputs[1].grouping),
            std::tuple("b", "s", Grouping::fields));
  EXPECT_THAT(inputs[1].fields, ElementsAre("x", "y"));
  EXPECT_EQ(inputs[2].grouping, Grouping::all);
  EXPECT_THAT(refused("name: t", "n: {type: count, input: {from: in, fields: [x]}}"),
              HasSubstr("needs 'grouping: fields'"));
  EXPECT_THAT(refused("name: t", "n: {type: count, input: {from: in, grouping: fields}}"),
              HasSubstr("needs 'fields'"));
  EXPECT_THAT(refused("name: t", "n: {type: count}"), HasSubstr("t.yaml:2: n: needs 'input'"));
}

TEST_F(TopologyFile, MaxRejects) {
  const auto limit = [&](const std::string& text) {
    const auto [count, share] = build("name: t\nmax_rejects: " + text).max_rejects;
    return std::pair(static_cast<int>(count), share);
  };
  EXPECT_EQ(limit("0"), std::pair(0, 0.0));
  EXPECT_EQ(limit("50%"), std::pair(1000, 0.5));
  EXPECT_EQ(limit("{count: 7, share: 25%}"), std::pair(7, 0.25));
  for (const char* wrong : {"-1", "101%", "nan%", "{share: 0.1}", "[1]"}) {
    EXPECT_THAT(refusal([&] { return limit(wrong); }), HasSubstr("t.yaml:4: "));
  }
}

TEST_F(TopologyFile, AnUnknownKeyHasItsLineAndTheNearestRightOne) {
  EXPECT_EQ(refused("name: t\nmemroy: 1GB"),
            "t.yaml:4: memroy: unknown option 'memroy'; did you mean 'memory'?");
  EXPECT_THAT(refused("name: t", "n: {type: files, input: in, paralelism: 2}"),
              HasSubstr("did you mean 'parallelism'?"));
  EXPECT_THAT(refused("name: t", "n: {type: files, input: in, uri: /d}"), HasSubstr("did you mean 'url'?"));
  EXPECT_THAT(refused("name: t", "n: {type: file, input: in}"), HasSubstr("did you mean 'files'?"));
}

TEST_F(TopologyFile, Limits) {
  EXPECT_EQ(build("name: t\nmemory: 32MB").memory, 32 << 20);
  EXPECT_EQ(refused("name: t\nmemory: 31MB"), "t.yaml:4: memory: must be at least 32MB");
  EXPECT_EQ(build("name: t\ncommit_every: 2s").commit_every, Duration(2000));
  EXPECT_THAT(refused("name: t\ncommit_every: 0"), HasSubstr("at least 1ms"));
}

TEST_F(TopologyFile, NamesAreSafeInAPath) {
  EXPECT_EQ(build("name: 北京-2026.03_a").state, "/d/.outfall/北京-2026.03_a");
  for (const std::string name : {"", "..", "a/b", "_a", "a b", "a:b", "%Y"}) {
    EXPECT_THAT(refused("name: '" + name + "'"), HasSubstr("cannot be a name"));
    EXPECT_THAT(refused("name: t", "'" + name + "': {type: count, input: in}"),
                HasSubstr("cannot be a name"));
  }
}

}  // namespace
}  // namespace outfall
