#include "connectors/shell/protocol.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <nlohmann/json.hpp>
#include <random>

namespace outfall::shell {
namespace {

using Command = Message::Command;
using Json = nlohmann::json;
using testing::HasSubstr;

std::vector<Message> read_all(std::string_view bytes, std::size_t piece = 64 << 10) {
  MessageReader reader;
  std::vector<Message> messages;
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    reader.feed(bytes.substr(at, piece));
    while (auto message = reader.next()) messages.push_back(std::move(*message));
  }
  return messages;
}

std::string fault_of(std::string_view bytes) try {
  read_all(bytes);
  return "";
} catch (const Fault& fault) {
  return fault.what();
}

std::string json_of(const Item& item) {
  Buffer json;
  append_value(item.value(), json);
  return std::string(json.view());
}

Json random_json(std::mt19937_64& random, int depth) {
  const std::vector<std::string> texts{"", "end", "\nend\n", "é\"\\😀", std::string(1, '\0'), "[{:", "tuple"};
  const auto text = [&] { return texts[random() % texts.size()]; };
  const auto kind = random() % (depth > 0 ? 8 : 6);
  if (kind == 0) return nullptr;
  if (kind == 1) return random() % 2 == 0;
  if (kind == 2) return static_cast<std::int64_t>(random());
  if (kind == 3) return random();
  if (kind == 4) return static_cast<double>(random() % 1000) / 4;
  if (kind == 5) return text();
  Json json = kind == 6 ? Json::array() : Json::object();
  for (auto count = random() % 4; count > 0; --count)
    (kind == 6 ? json.emplace_back() : json[text()]) = random_json(random, depth - 1);
  return json;
}

Json random_emit(std::mt19937_64& random) {
  Json emit = {{"command", "emit"}, {"id", random_json(random, 2)}, {"other", random_json(random, 2)}};
  emit["tuple"] = Json::array();
  for (auto count = random() % 4; count > 0; --count) emit["tuple"].push_back(random_json(random, 3));
  return emit;
}

TEST(Protocol, EmitsKeepTheirValuesHoweverTheyAreWrittenAndCut) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    std::mt19937_64 random(seed);
    std::vector<Json> emits(random() % 6);
    std::string bytes;
    for (Json& emit : emits) {
      emit = random_emit(random);
      bytes += emit.dump(random() % 2 == 0 ? -1 : 1, ' ', random() % 2 == 0);
      bytes += random() % 2 == 0 ? "\nend\n" : "\r\nend\r\n\n";
    }
    const std::vector<Message> messages = read_all(bytes, 1 + random() % 40);
    RC_ASSERT(messages.size() == emits.size());
    for (std::size_t i = 0; i < emits.size(); ++i) {
      Json tuple = Json::array();
      for (const Item& item : messages[i].tuple) tuple.push_back(Json::parse(json_of(item)));
      RC_ASSERT(tuple.dump() == emits[i]["tuple"].dump());
      RC_ASSERT(Json::parse(json_of(messages[i].id)).dump() == emits[i]["id"].dump());
    }
  }));
}

TEST(Protocol, ADamagedMessageIsReadOnlyIfItIsStillJson) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    std::mt19937_64 random(seed);
    for (int round = 0; round < 20; ++round) {
      std::string json = random_emit(random).dump();
      json[random() % json.size()] = static_cast<char>(random());
      const std::string fault = fault_of(json + "\nend\n");
      RC_ASSERT(!fault.empty() || Json::accept(json));
      RC_ASSERT(fault.find('\n') == std::string::npos);
    }
  }));
}

TEST(Protocol, ReadsEachPartOfAMessage) {
  const std::vector<Message> messages = read_all(R"({"pid": 7}
end
{"command": "emit", "anchors": ["1", 2], "stream": "s", "task": 9, "need_task_ids": false,
 "tuple": [340282366920938463463374607431768211456, 1.0, {"a": [1.50]}]}
end
{"command": "log", "msg": "hello", "level": 4}
end
{"command": "sync"}
en)");
  ASSERT_EQ(messages.size(), 3);
  EXPECT_EQ(messages[0].command, Command::pid);
  const Message& emit = messages[1];
  EXPECT_EQ(json_of(emit.anchors.at(0)) + json_of(emit.anchors.at(1)), R"("1"2)");
  EXPECT_EQ(emit.stream, "s");
  EXPECT_EQ(emit.task, 9);
  EXPECT_FALSE(emit.need_task_ids);
  EXPECT_EQ(json_of(emit.tuple.at(0)), "340282366920938463463374607431768211456");
  EXPECT_EQ(json_of(emit.tuple.at(1)), "1.0");
  EXPECT_EQ(json_of(emit.tuple.at(2)), R"({"a":[1.50]})");
  EXPECT_EQ(messages[2].text, "hello");
  EXPECT_EQ(messages[2].level, 4);
}

TEST(Protocol, RubbishIsQuoted) {
  EXPECT_EQ(fault_of("hello\x1b\nmore"), "printed what is not a message: hello ");
  EXPECT_EQ(fault_of("{'a': 1}\nend\n"), "printed what is not JSON: {'a': 1}");
  EXPECT_THAT(fault_of("{}\nend\n"), HasSubstr("no command"));
  EXPECT_THAT(fault_of("{\"command\": \"dance\"}\nend\n"), HasSubstr("unknown command"));
  EXPECT_THAT(fault_of("{\"command\": \"ack\"}\nend\n"), HasSubstr("no id"));
  EXPECT_THAT(fault_of("{\"command\": \"emit\", \"tuple\": 1}\nend\n"), HasSubstr("no tuple"));
  EXPECT_THAT(fault_of("{\"task\": \"1\"}\nend\n"), HasSubstr("`task` has the wrong type"));
}

TEST(Protocol, KeepsItsLimits) {
  const auto emit = [](const std::string& tuple) {
    return R"({"command":"emit","tuple":)" + tuple + "}\nend\n";
  };
  const auto nested = [&](std::size_t depth) {
    return emit(std::string(depth, '[') + std::string(depth, ']'));
  };
  EXPECT_EQ(fault_of(nested(deepest_nesting - 1)), "");
  EXPECT_THAT(fault_of(nested(deepest_nesting)), HasSubstr("nested over 64 deep"));
  EXPECT_THAT(fault_of("{" + std::string(largest_message, 'x')), HasSubstr("over 32"));
  std::string values = "[0";
  for (std::size_t i = 0; i < longest_list; ++i) values += ",0";
  EXPECT_THAT(fault_of(emit(values + "]")), HasSubstr("over 100000 values"));
}

}  // namespace
}  // namespace outfall::shell
