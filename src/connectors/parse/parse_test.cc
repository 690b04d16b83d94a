#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "connectors/parse/record_parser.h"
#include "outfall/error.h"

namespace outfall::parse {
namespace {

using nlohmann::json;
using testing::HasSubstr;

// Runs a parser over one block of records, which lie side by side as a spout's do.
class Parsing {
 public:
  Parsing(const std::map<std::string, std::string>& given, const Reads& wanted)
      : options_(apply_options(Setting::of_address({"parse", given}), ParseOptions::declare()), registry_) {
    const Stream* input = &input_;
    output_.fields = output_fields(options_, {&input, 1}, wanted);
  }

  // For each record, an object of its fields or the reason why it is rejected.
  std::vector<json> operator()(const std::vector<std::string>& records) {
    const Layout layout(options_, input_, output_);
    const auto parser = make_parser(options_, layout);
    Block input(input_);
    for (const std::string& record : records) input.add_copy(nullptr, std::array{Value(record)}, true);
    parser->begin_block();
    std::vector<json> results;
    for (std::size_t row = 0; row < input.size(); ++row) {
      Block output(output_);
      try {
        EXPECT_TRUE(parser->parse({input[row][0].text(), input, row}, output.add(nullptr), output));
        results.push_back(to_json(output[0]));
      } catch (const Failure& failure) {
        results.emplace_back(failure.what());
      }
    }
    return results;
  }
  json one(const std::string& record) { return (*this)(std::vector{record})[0]; }
  std::string reason(const std::string& record) { return one(record).get<std::string>(); }

 private:
  static json to_json(const Tuple& tuple) {
    json fields = json::object();
    for (std::size_t i = 0; i < tuple.size(); ++i) {
      Buffer text;
      tuple[i].append_json(text);
      EXPECT_EQ(text.view().find_first_of("\r\n"), std::string::npos);
      fields[tuple.stream().fields[i]] = json::parse(text.view());
    }
    return fields;
  }

  Registry registry_;
  ParseOptions options_;
  Stream input_{.fields = {"value"}, .raw = true};
  Stream output_;
};

class Parse : public testing::Test {
 protected:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  std::string any_text() {
    const std::vector<std::string> pieces{"a", "007", ",", "\"", "\n", "\r", " ", "\\", "é", "北", "}", "\t"};
    std::string text;
    for (std::size_t size = below(8); size > 0; --size) text += pieces[below(pieces.size())];
    return text;
  }

  json any_object(int depth) {
    json object = json::object();
    for (std::size_t size = below(5); size > 0; --size) {
      const std::vector<json> values{nullptr,
                                     below(2) == 0,
                                     static_cast<std::int64_t>(random_()),
                                     random_(),
                                     static_cast<double>(below(100'000)) / 7,
                                     any_text(),
                                     json::array({any_text(), 1})};
      object[std::string(1, "abcd"[below(4)])] =
          depth > 0 && below(3) == 0 ? any_object(depth - 1) : values[below(values.size())];
    }
    return object;
  }

  std::mt19937_64 random_{3};
};

TEST_F(Parse, CsvThatIsWrittenIsReadBack) {
  std::vector<std::string> records(2000);
  std::vector<json> expected(records.size());
  for (std::size_t i = 0; i < records.size(); ++i) {
    for (const std::string column : {"a", "b", "c"}) {
      const std::string cell = any_text();
      expected[i][column] = cell;
      const bool quoted = cell.find_first_of(",\"\r\n") != std::string::npos || below(4) == 0;
      records[i] += std::string(column == "a" ? "" : ",") + (quoted ? "\"" : "");
      for (const char c : cell) records[i].append(c == '"' ? 2 : 1, c);
      records[i] += quoted ? "\"" : "";
    }
  }
  EXPECT_EQ(Parsing({{"format", "csv"}, {"columns", "a,b,c"}}, {})(records), expected);
}

TEST_F(Parse, JsonIsReadOrRejectedAsAnotherParserWould) {
  std::vector<std::string> records(3000);
  for (std::string& record : records) {
    record = any_object(3).dump(below(3) == 0 ? 1 : -1, ' ', below(2) == 0);
    if (below(3) == 0) record[below(record.size())] = "{}[]\",:x\\ \xff"[below(11)];
    if (below(10) == 0) record.resize(1 + below(record.size()));
  }
  const std::vector<json> results = Parsing({{"format", "json"}}, {{"a", "b.c", "b.c.d"}, true})(records);
  std::size_t rejected = 0;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const json record = json::parse(records[i], nullptr, false);
    if (!record.is_object()) {
      EXPECT_TRUE(results[i].is_string()) << records[i];
      ++rejected;
      continue;
    }
    const auto at = [&](const char* path) {
      return record.contains(json::json_pointer(path)) ? record[json::json_pointer(path)] : json();
    };
    const json expected{{"__record", record}, {"a", at("/a")}, {"b.c", at("/b/c")}, {"b.c.d", at("/b/c/d")}};
    EXPECT_EQ(results[i], expected) << records[i];
  }
  EXPECT_GT(rejected, 500U);
}

TEST_F(Parse, JsonHasLimits) {
  Parsing parse({{"format", "json"}}, {});
  const auto nested = [](std::size_t levels) {
    return "{\"a\":" + std::string(levels - 1, '[') + '1' + std::string(levels - 1, ']') + '}';
  };
  EXPECT_TRUE(parse.one(nested(128)).is_object());
  EXPECT_THAT(parse.reason(nested(129)), HasSubstr("more than 128 levels"));
  EXPECT_THAT(parse.reason(nested(1'000'000)), HasSubstr("more than 128 levels"));
  std::string wide = "{\"a\":0";
  for (std::size_t i = 1; i < most_fields; ++i) wide += ",\"a\":0";
  EXPECT_TRUE(parse.one(wide + '}').is_object());
  EXPECT_THAT(parse.reason(wide + ",\"a\":0}"), HasSubstr("more than 10,000 fields"));
}

TEST_F(Parse, ASchemaChecksJsonAndConvertsText) {
  const std::string schema = "i:int,d:double,b:boolean";
  Parsing objects({{"format", "json"}, {"schema", schema}}, {{"x.y"}});
  EXPECT_EQ(objects.one(R"({"i":1.0,"d":2,"x.y":3})"), json::parse(R"({"i":1,"d":2.0,"b":null,"x.y":3})"));
  EXPECT_THAT(objects.reason(R"({"i":"1"})"), HasSubstr("field 'i' is the string '1'"));
  EXPECT_THAT(objects.reason(R"({"i":1.5})"), HasSubstr("field 'i'"));
  EXPECT_THAT(objects.reason(R"({"d":9007199254740993})"), HasSubstr("field 'd'"));

  Parsing rows({{"format", "delimited"}, {"delimiter", "||"}, {"columns", "s,i,d,b"}, {"schema", schema}},
               {});
  EXPECT_EQ(rows.one("007|| +007.00||1e3||TRUE"), json::parse(R"({"s":"007","i":7,"d":1000,"b":true})"));
  EXPECT_EQ(rows.one("\"||||||"), json::parse(R"({"s":"\"","i":null,"d":null,"b":null})"));
  EXPECT_THAT(rows.reason("s||9223372036854775808||1||0"), HasSubstr("field 'i'"));
  EXPECT_THAT(rows.reason("s||1||1,5||0"), HasSubstr("field 'd' is '1,5'"));
  EXPECT_THAT(rows.reason("s||1.50||1||0"), HasSubstr("field 'i'"));
  EXPECT_THAT(rows.reason("s||1||nan||0"), HasSubstr("field 'd'"));
  EXPECT_THAT(rows.reason("s||1||1||maybe"), HasSubstr("field 'b'"));
}

TEST_F(Parse, ARowOfAnotherShapeIsRejected) {
  Parsing named({{"format", "csv"}, {"columns", "a,b"}}, {});
  EXPECT_THAT(named.reason("1"), HasSubstr("field 'b' is missing"));
  EXPECT_THAT(named.reason("1;2"), HasSubstr("separator is ';'"));
  EXPECT_THAT(named.reason("1,2,"), HasSubstr("it has 3 cells"));
  EXPECT_THAT(named.reason("1,\"2"), HasSubstr("not closed"));
  EXPECT_THAT(named.reason("1,\"2\"3"), HasSubstr("after its closing quote"));
  EXPECT_THAT(named.reason(std::string(1'000'000, ',')), HasSubstr("more than 10,000 cells"));
  Parsing picked({{"format", "delimited"}, {"columns", "c:2,a:0"}}, {});
  EXPECT_EQ(picked.one("1,2,3,4"), json::parse(R"({"c":"3","a":"1"})"));
  EXPECT_THAT(picked.reason("1,2,3,4\n5,6,7,8"), HasSubstr("several lines"));
}

TEST_F(Parse, NamedGroupsAreFields) {
  Parsing parse({{"format", "regex"}, {"pattern", R"((?<n>\d+)(x(?P<o>y))? (?P<m>.*))"}, {"schema", "n:int"}},
                {});
  EXPECT_EQ(parse.one("at 12 two\nlines"), json::parse(R"({"n":12,"o":null,"m":"two\nlines"})"));
  EXPECT_THAT(parse.reason("none"), HasSubstr("does not match"));
  EXPECT_THAT(parse.reason("12 caf\xe9 noir"), HasSubstr("not UTF-8"));
}

}  // namespace
}  // namespace outfall::parse
