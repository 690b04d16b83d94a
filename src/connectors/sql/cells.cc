#include "connectors/sql/cells.h"

#include <simdjson.h>

#include <algorithm>

#include "base/text.h"
#include "outfall/error.h"

namespace outfall::sql {
namespace {

namespace ondemand = simdjson::ondemand;

Value value_of(ondemand::value value, Block& arena) {
  switch (value.type()) {
    case ondemand::json_type::string:
      return arena.keep(value.get_string().value());
    case ondemand::json_type::boolean:
      return value.get_bool().value();
    case ondemand::json_type::null:
      return {};
    default: {
      const std::string_view json = trim(simdjson::to_json_string(value).value());
      const std::optional<std::int64_t> integer = parse_integer(json);
      return integer ? Value(*integer) : Value::json(arena.keep(json));
    }
  }
}

}  // namespace

// The on-demand parser, as it alone gives a number's own digits.
struct CellReader::Parser {
  ondemand::parser json;
  Buffer padded;
};

CellReader::CellReader(const std::vector<std::string>& chosen)
    : chosen_(chosen), parser_(std::make_unique<Parser>()) {}
CellReader::~CellReader() = default;

bool CellReader::reads_as_is(const Stream& stream) const {
  return stream.fields.front() != whole_record_field && (chosen_.empty() || stream.fields == chosen_);
}

std::span<const Cell> CellReader::read(const Tuple& tuple, Block& arena) {
  cells_.clear();
  const std::vector<std::string>& fields = tuple.stream().fields;
  const bool names_itself = fields.front() == whole_record_field;
  if (names_itself) read_record(tuple[0].text(), arena);
  for (std::size_t i = names_itself ? 1 : 0; i < fields.size(); ++i) {
    // The fields beside a record are those of `key` and `add`, which need not be its members.
    if (names_itself && (tuple[i].is_null() || std::ranges::count(cells_, fields[i], &Cell::field) > 0))
      continue;
    cells_.push_back({fields[i], tuple[i]});
  }
  // A batch may be older than the option.
  if (!chosen_.empty() && fields != chosen_)
    std::erase_if(cells_, [&](const Cell& cell) { return std::ranges::count(chosen_, cell.field) == 0; });
  return cells_;
}

void CellReader::read_record(std::string_view json, Block& arena) try {
  const std::size_t capacity = json.size() + simdjson::SIMDJSON_PADDING;
  char* copy = parser_->padded.room(capacity);
  json.copy(copy, json.size());
  ondemand::document document = parser_->json.iterate(copy, json.size(), capacity);
  for (ondemand::field member : document.get_object()) {
    const std::string_view name = member.unescaped_key();
    cells_.push_back({name, value_of(member.value(), arena), true});
  }
} catch (const simdjson::simdjson_error&) {
  throw Failure("it is not one valid JSON object");
}

}  // namespace outfall::sql
