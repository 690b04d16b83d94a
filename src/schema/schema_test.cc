#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "outfall/error.h"
#include "schema/row.h"
#include "schema/row_writer.h"

namespace outfall::schema {
namespace {

RC_GTEST_PROP(TypeText, KeepsAnyName, (const std::string& name)) {
  const Type type{.children = {{.kind = Kind::list, .name = name, .children = {{Kind::decimal, 9, 2}}}}};
  RC_ASSERT(parse_type(to_text(type)) == type);
}

TEST(TypeText, TakesHivesNames) {
  EXPECT_EQ(to_text(parse_type("STRUCT<a BIGINT, b: Array<VARCHAR(9)>, c:map<string, decimal(5)>>")),
            "struct<a:long,b:list<string>,c:map<string,decimal(5,0)>>");
  for (const char* wrong : {"", "list<", "map<int,int>", "decimal", "decimal(39,0)", "decimal(2,3)", "int x"})
    EXPECT_THROW(static_cast<void>(parse_type(wrong)), Failure) << wrong;
}

RC_GTEST_PROP(Scalars, ReadWhatTheyPrint, (std::int64_t high, std::uint32_t low, double real)) {
  const int scale = *rc::gen::inRange(0, most_digits + 1);
  const Int128 unscaled = Int128{high} * UINT32_MAX + low;
  const std::int64_t micros = high % 60'000'000'000'000'000;
  std::array<Buffer, 4> texts;
  append_decimal(unscaled, scale, texts[0]);
  append_double(real, texts[1]);
  append_float(static_cast<float>(real), texts[2]);
  append_time(micros, 1'000'000, true, texts[3]);
  RC_ASSERT(static_cast<bool>(read_decimal(texts[0].view(), most_digits, scale) == unscaled));
  RC_ASSERT(read_double(texts[1].view()) == real);
  RC_ASSERT(read_float(texts[2].view()) == static_cast<float>(real));
  RC_ASSERT(read_time(texts[3].view().substr(1, texts[3].size() - 2), true) == micros);
}

TEST(Scalars, ATimestampTakesOffsetsAndCounts) {
  for (const char* text : {"2026-03-01 13:00+01", "2026-03-01T06:30:00.000000000-0530", "1772366400",
                           "1772366400000", "1772366400000000", "1772366400000000000"}) {
    EXPECT_EQ(read_time(text, true), 1'772'366'400'000'000) << text;
  }
}

class Ledger final : public RunScope {
 public:
  [[nodiscard]] const RunId& id() const override { return id_; }
  std::int64_t reserve(std::string_view /*counter*/, std::int64_t /*least*/) override { return 0; }
  void note(const Note& /*note*/) override {}
  std::string agree(std::string_view /*name*/,
                    const std::function<std::string(const std::string&)>& change) override {
    return text_ = change(text_);
  }

 private:
  RunId id_;
  std::string text_;
};

class Worker {
 public:
  explicit Worker(Ledger& ledger) : use_(std::make_shared<Table>(options_, &ledger, "t")) {}

  void write(std::string_view json, Value type = {}) {
    const std::array values{Value::json(json), type};
    writer_.write({stream_, values.data(), nullptr}, use_, rows);
  }
  [[nodiscard]] Type settle() const { return *use_.table->settle().schema; }

  Buffer rows;

 private:
  TableOptions options_;
  Stream stream_{.fields = {std::string(whole_record_field), std::string(record_type_field)}};
  TableUse use_;
  RowWriter writer_;
};

TEST(Tables, WorkersTakeTheOrderAndTheTypesOfTheFirstToSettle) {
  Ledger ledger;
  Worker first(ledger);
  Worker second(ledger);
  Worker third(ledger);
  first.write(R"({"a":true,"n":0.5})");
  second.write(R"({"b":"x","n":3})");
  third.write(R"({"a":1})");

  EXPECT_EQ(to_text(first.settle()), "struct<a:boolean,n:double>");
  const Type wider = second.settle();
  EXPECT_EQ(to_text(wider), "struct<a:boolean,n:double,b:string>");
  RowReader reader(wider, second.rows.view());
  const auto cells = reader.next()->items();
  EXPECT_TRUE(cells[0].is_null);
  EXPECT_EQ(cells[1].real, 3.0);
  EXPECT_EQ(cells[2].text(), "x");
  EXPECT_THAT([&] { static_cast<void>(third.settle()); },
              testing::Throws<Error>(testing::Property(&Error::kind, Error::Kind::superseded)));
}

TEST(Tables, ADeclaredTypeThatChangesGetsASecondColumn) {
  Ledger ledger;
  Worker before(ledger);
  before.write(R"({"id":1,"code":2})", "t\nstruct<id:int,code:int,price:decimal(4,2)>");
  EXPECT_EQ(to_text(before.settle()), "struct<id:long,code:long,price:decimal(4,2)>");

  Worker after(ledger);
  const char* altered = "t\nstruct<id:long,code:string,price:decimal(6,2)>";
  after.write(R"({"id":5000000000,"code":"x","price":1})", altered);
  const Type wider = after.settle();
  EXPECT_EQ(to_text(wider), "struct<id:long,code:long,price:decimal(4,2),code_2:string>");
  EXPECT_EQ(RowReader(wider, after.rows.view()).next()->size, 4U);
  EXPECT_THROW(after.write(R"({"price":100})", altered), Failure);
  EXPECT_THROW(after.write(R"({"id":"x"})", "t\nstruct<id:long,unseen:int>"), Failure);
  EXPECT_EQ(to_text(Worker(ledger).settle()), to_text(after.settle()));
  EXPECT_EQ(to_text(after.settle()), to_text(wider));
}

}  // namespace
}  // namespace outfall::schema
