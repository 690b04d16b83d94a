#include "schema/table.h"

#include "base/fail.h"
#include "outfall/log.h"

namespace outfall::schema {
namespace {

void warn_of_gaps(const Shape& shape, const std::string& path) {
  for (const Shape& child : shape.children) {
    if (child.type()) {
      warn_of_gaps(child, child.id == 0 ? path : path + child.name + '.');
    } else {
      log::warn_once(fmt::format(
          "'{}{}' has only been empty, so it has no type and reads as null until it has a value; a `schema` "
          "can give it one",
          path, child.name));
    }
  }
}

}  // namespace

Table::Table(const TableOptions& options, RunScope* run, std::string name)
    : options_(options), run_(run), name_(std::move(name)) {
  Draft draft;
  const std::string agreed = run_ != nullptr ? run_->agree(name_, std::identity()) : "";
  if (!agreed.empty()) draft.take_in(parse_type(agreed), Draft::Source::ledger);
  Shape given = options.given ? draft.take_in(*options.given, Draft::Source::user) : Shape();
  adopt(std::move(draft));
  if (options.given && options.extra != Extra::add)
    form_ = std::make_shared<Form>(Form{std::move(given), options.extra, version_});
}

void Table::adopt(Draft draft) {
  if (draft.root.type() != draft_.root.type()) ++version_;
  draft_ = std::move(draft);
  draft_.root.measure();
  if (!form_ || form_->extra == Extra::add)
    form_ = std::make_shared<Form>(Form{draft_.root, Extra::add, version_});
}

std::shared_ptr<Form> Table::form() {
  const std::lock_guard lock(mutex_);
  return form_;
}

std::shared_ptr<Form> Table::widen(const std::function<std::optional<Shape>(Draft&)>& change) {
  const std::lock_guard lock(mutex_);
  Draft wider = draft_;
  std::optional<Shape> part = change(wider);
  adopt(std::move(wider));
  return part ? std::make_shared<Form>(Form{std::move(*part), Extra::reject, version_}) : form_;
}

Table::Columns Table::settle() {
  const std::lock_guard lock(mutex_);
  warn_of_gaps(draft_.root, "");
  if (settled_.schema && settled_.version == version_) return settled_;

  const Blocking blocking;
  Draft merged;
  const std::string agreed = run_->agree(name_, [&](const std::string& text) {
    merged = draft_;
    if (!text.empty()) merged.take_in(parse_type(text), Draft::Source::ledger);
    return to_text(merged.root.type().value_or(Type()));
  });
  merged.take_in(parse_type(agreed), Draft::Source::ledger);
  adopt(std::move(merged));

  // No reader takes a file with no columns.
  const Type blank{.children = {{.kind = Kind::string, .name = "_empty"}}};
  std::vector<std::string> renamed;
  settled_ = {
      std::make_shared<Type>(with_column_names(draft_.root.type().value_or(blank), options_.names, renamed)),
      version_};
  for (const std::string& sentence : renamed) log::warn_once(sentence);
  return settled_;
}

}  // namespace outfall::schema
