#include "schema/row_writer.h"

#include <simdjson.h>

#include <algorithm>
#include <cstring>

#include "base/fail.h"
#include "base/text.h"
#include "schema/scalar_writer.h"

namespace outfall::schema {
namespace {

namespace json = simdjson::ondemand;

constexpr std::uint32_t most_inferred_fields = 1000;
constexpr std::size_t longest_inferred_name = 1000;
// Of one record, with the nulls that its lists of structs stand for.
constexpr std::size_t most_values = 4'000'000;
constexpr std::size_t most_declared_types = 1000;

[[noreturn]] void refuse_json(simdjson::error_code error) {
  throw Misfit{fmt::format("is not valid JSON: {}", simdjson::error_message(error))};
}

// It makes no copy: a result is stored in parts, and so is slow to load as a whole.
template <class Result>
[[gnu::always_inline]] inline decltype(auto) checked(Result&& result) {
  if (result.error() != simdjson::SUCCESS) refuse_json(result.error());
  return std::forward<Result>(result).value_unsafe();
}

std::string_view without_spaces_after(std::string_view token) {
  while (token.back() <= ' ' && token.back() > 0) token.remove_suffix(1);
  return token;
}

}  // namespace

// Where a stream's tuples keep what a row is made of.
struct Layout {
  explicit Layout(const Stream& stream) {
    for (std::size_t i = 0; i < stream.fields.size(); ++i) {
      const std::string& name = stream.fields[i];
      if (name == whole_record_field) {
        record = i;
      } else if (name == record_type_field) {
        type = i;
      } else if (stream.raw ? name == "value" : name != record_key_field) {
        fields.push_back(i);
      }
    }
  }

  std::optional<std::size_t> record;
  std::optional<std::size_t> type;
  std::vector<std::size_t> fields;
};

// Walks a record beside its shape.
class Conversion {
 public:
  const Layout& layout_of(const Stream& stream) {
    if (&stream != stream_) [[unlikely]] {
      layout_.emplace(stream);
      stream_ = &stream;
    }
    return *layout_;
  }

  // `draft` is the owner of `root` if that may be changed, else null.
  void write(const Tuple& tuple, Shape& root, Extra extra, Draft* draft, Buffer& out) try {
    put_.out = &out;
    put_.draft = draft;
    extra_ = extra;
    values_ = 0;
    keys_.clear();
    const Layout& layout = layout_of(tuple.stream());
    if (layout.record) {
      strings_are_cells_ = tuple.stream().cells;
      json::document document = checked(parse("", tuple[*layout.record].text(), ""));
      return write_fields(checked(document.get_object()), root, 1);
    }
    strings_are_cells_ = false;
    for (const std::size_t index : layout.fields) {
      if (tuple[index].is_null()) continue;
      if (Shape* field = field_of(root, tuple.stream().fields[index])) {
        within(*field, [&] { write_field(tuple[index], *field); });
      }
    }
    out.push_back(0);
  } catch (const Misfit& misfit) {
    throw Failure(misfit.path.empty() ? "the record " + misfit.why
                                      : fmt::format("field '{}' {}", misfit.path, misfit.why));
  }

 private:
  simdjson::simdjson_result<json::document> parse(std::string_view before, std::string_view text,
                                                  std::string_view after) {
    padded_.resize(0);
    padded_.reserve(text.size() + 2 + simdjson::SIMDJSON_PADDING);
    for (const std::string_view piece : {before, text, after}) padded_.append(piece);
    *padded_.room(1) = ' ';  // A bracket left there would cost simdjson a second pass.
    return parser_.iterate(padded_.data(), padded_.size(), padded_.capacity());
  }

  template <class Action>
  static void within(const Shape& field, Action action) try {
    action();
  } catch (Misfit& misfit) {
    misfit.path = misfit.path.empty() ? field.name : field.name + '.' + misfit.path;
    throw;
  }

  // Null for a field that is to be dropped.
  Shape* field_of(Shape& parent, std::string_view name) {
    if (Shape* known = parent.find(name); known != nullptr || extra_ == Extra::drop) return known;
    const std::string path(name.substr(0, 100));
    if (extra_ == Extra::reject) throw Misfit{"is not in the schema; add it, or set `extra_fields`", path};
    if (name.size() > longest_inferred_name) throw Misfit{"has a name of more than 1,000 bytes", path};
    if (put_.draft != nullptr && put_.draft->last_id >= most_inferred_fields) {
      throw Misfit{
          "is new, and no more than 1,000 are inferred; if an object's keys are data, a `schema` can "
          "make it a map<string,T> or json",
          path};
    }
    put_.will_widen();
    return &parent.add_field(name, ++put_.draft->last_id);
  }

  void write_field(const Value& value, Shape& shape) {
    if (value.type() == Value::Type::text) return put_.cell(value.text(), shape);
    if (value.type() == Value::Type::boolean) return put_.boolean(value.boolean(), shape);
    if (value.type() == Value::Type::json) {
      // Alone, a number or a string is no `value` to simdjson.
      json::document list = checked(parse("[", value.text(), "]"));
      json::value only = checked(list.at(0));
      return write_value(only, shape, 1);
    }
    if (value.type() == Value::Type::real) put_.infer(shape, Kind::float64);
    digits_.resize(0);
    value.append_text(digits_);
    put_.number(digits_.view(), shape);
  }

  void write_value(json::value& value, Shape& shape, int depth) {
    const json::json_type type = checked(value.type());
    if (type == json::json_type::string) {
      const std::string_view text = checked(value.get_string());
      if (shape.kind == Kind::string) return put_.bytes(text, shape);
      return strings_are_cells_ ? put_.cell(text, shape) : put_.string(text, shape);
    }
    if (type == json::json_type::number)
      return put_.number(without_spaces_after(value.raw_json_token()), shape);
    if (type == json::json_type::boolean) return put_.boolean(checked(value.get_bool()), shape);
    if (type == json::json_type::null) return put_.head(shape, Tag::null);
    if (shape.kind == Kind::json)
      return put_.bytes(without_spaces_after(checked(simdjson::to_json_string(value))), shape);
    if (depth >= deepest_type) {
      throw Misfit{fmt::format("is nested more than {} deep; a `schema` can make it json", deepest_type)};
    }

    const bool is_list = type == json::json_type::array;
    put_.infer(shape, is_list ? Kind::list : Kind::structure);
    if (is_list && shape.kind == Kind::list) return write_list(checked(value.get_array()), shape, depth + 1);
    if (!is_list && shape.kind == Kind::map) return write_map(checked(value.get_object()), shape, depth + 1);
    if (is_list || shape.kind != Kind::structure)
      ScalarWriter::refuse(is_list ? "a list" : "an object", shape);
    put_.head(shape, Tag::structure);
    write_fields(checked(value.get_object()), shape, depth + 1);
  }

  void write_fields(json::object&& object, Shape& shape, int depth) {
    const std::uint64_t visit = ++visits_;
    std::size_t next = 0;
    for (auto entry : object) {
      json::field& field = checked(entry);
      // Keys mostly come in the same order, with a few left out.
      Shape* known = nullptr;
      for (std::size_t i = next; known == nullptr && i < std::min(next + 4, shape.children.size()); ++i) {
        if (is_key(field.key().raw(), shape.children[i])) known = &shape.children[i];
      }
      if (known == nullptr) {
        if (checked(field.value().type()) == json::json_type::null) continue;
        known = field_of(shape, checked(field.unescaped_key()));
        if (known == nullptr) continue;
      }
      next = known - shape.children.data() + 1;
      if (known->id >= last_visits_.size()) last_visits_.resize(known->id + 1);
      if (std::exchange(last_visits_[known->id], visit) == visit) throw Misfit{"is there twice", known->name};
      within(*known, [&] { write_value(field.value(), *known, depth); });
    }
    put_.out->push_back(0);
  }

  bool is_key(const char* key, const Shape& field) {
    const std::size_t size = field.name.size();
    return field.plain_name && size < static_cast<std::size_t>(padded_.data() + padded_.size() - key) &&
           key[size] == '"' && std::memcmp(key, field.name.data(), size) == 0;
  }

  // `write_items` returns how many it wrote.
  template <class Action>
  void write_counted(const Shape& shape, Action write_items) {
    put_.head(shape, Tag::list);
    const std::size_t start = put_.out->size();
    put_.out->append("size");
    const std::uint32_t count = write_items();
    std::memcpy(put_.out->data() + start, &count, sizeof count);
    values_ += count * shape.children[0].width;
    if (values_ > most_values) throw Misfit{fmt::format("has more than {} values", show_count(most_values))};
  }

  void write_list(json::array&& list, Shape& shape, int depth) {
    write_counted(shape, [&] {
      std::uint32_t count = 0;
      for (auto item : list) {
        write_value(checked(item), shape.children[0], depth);
        ++count;
      }
      return count;
    });
  }

  void write_map(json::object&& object, Shape& shape, int depth) {
    write_counted(shape, [&] {
      const std::size_t first = keys_.size();
      for (auto entry : object) {
        json::field& field = checked(entry);
        put_.bytes(keys_.emplace_back(checked(field.unescaped_key())), shape.children[0]);
        write_value(field.value(), shape.children[0], depth);
      }
      const auto keys = std::span(keys_).subspan(first);
      std::ranges::sort(keys);
      const bool repeats = std::ranges::adjacent_find(keys) != keys.end();
      const auto count = static_cast<std::uint32_t>(2 * keys.size());
      keys_.resize(first);
      if (repeats) throw Misfit{"has a key twice"};
      return count;
    });
  }

  const Stream* stream_ = nullptr;
  std::optional<Layout> layout_;
  ScalarWriter put_;
  Extra extra_ = Extra::add;
  bool strings_are_cells_ = false;
  std::size_t values_ = 0;
  json::parser parser_;
  Buffer padded_;
  Buffer digits_;
  std::vector<std::string_view> keys_;      // Of the maps that are open.
  std::uint64_t visits_ = 0;                // To objects.
  std::vector<std::uint64_t> last_visits_;  // By a field's id.
};

RowWriter::RowWriter() : conversion_(std::make_unique<Conversion>()) {}

RowWriter::~RowWriter() = default;

std::uint64_t RowWriter::write(const Tuple& tuple, TableUse& use, Buffer& out) {
  const std::optional<std::size_t> type = conversion_->layout_of(tuple.stream()).type;
  if (type && !tuple[*type].is_null() && !use.table->is_given()) {
    const std::string_view text = tuple[*type].text();
    if (!text.starts_with(partly_declared)) return write_declared(tuple, text, use, out);
    if (!use.taken_in.contains(text)) [[unlikely]] {
      use.form = use.table->widen([&](Draft& draft) {
        draft.take_in(parse_type(text.substr(partly_declared.size())), Draft::Source::user);
        return std::nullopt;
      });
      use.taken_in.emplace(text);
    }
  }

  const std::size_t start = out.size();
  try {
    conversion_->write(tuple, use.form->shape, use.form->extra, nullptr, out);
  } catch (const NeedsWidening&) {
    out.resize(start);
    use.form = use.table->widen([&](Draft& draft) {
      conversion_->write(tuple, draft.root, Extra::add, &draft, out);
      return std::nullopt;
    });
  }
  return use.form->version;
}

std::uint64_t RowWriter::write_declared(const Tuple& tuple, std::string_view type, TableUse& use,
                                        Buffer& out) {
  if (const auto known = use.declared.find(type); known != use.declared.end()) [[likely]] {
    conversion_->write(tuple, known->second->shape, Extra::reject, nullptr, out);
    return known->second->version;
  }
  if (use.declared.size() == most_declared_types) use.declared.clear();
  const Type declared = parse_type(type.substr(type.find('\n') + 1));
  if (declared.kind != Kind::structure) throw Failure("its declared type is no struct");
  const std::shared_ptr<Form> form = use.table->widen([&](Draft& draft) {
    Shape shape = draft.take_in(declared, Draft::Source::stream);
    conversion_->write(tuple, shape, Extra::reject, nullptr, out);
    return shape;
  });
  return use.declared.emplace(type, form).first->second->version;
}

void check_stream(const Stream& stream, const TableOptions& options) {
  const Layout layout(stream);
  if (!options.given || layout.record) return;
  const std::vector<Type>& columns = options.given->children;
  if (stream.raw && (columns.size() > 1 || columns[0].name != "value")) {
    fail(Error::Kind::usage,
         "'{}' emits raw records, whose one field is `value`; for the `schema`, give it a `parse`",
         stream.component);
  }
  for (const std::size_t index : layout.fields) {
    if (options.extra == Extra::reject &&
        std::ranges::count(columns, stream.fields[index], &Type::name) == 0) {
      fail(Error::Kind::usage,
           "'{}' emits the field '{}', which the `schema` lacks; add it, or set `extra_fields`",
           stream.component, stream.fields[index]);
    }
  }
}

}  // namespace outfall::schema
