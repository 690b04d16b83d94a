#include "connectors/mysql/binlog/statement.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace outfall::mysql {
namespace {

using Choices = std::initializer_list<std::string_view>;

// A statement's words, quoted texts and signs, one at a time.
class Tokens {
 public:
  Tokens(std::string_view sql, bool backslash_escapes) : rest_(sql), backslash_escapes_(backslash_escapes) {
    next();
  }

  [[nodiscard]] bool ended() const { return text_.empty() && !quoted_; }
  [[nodiscard]] int depth() const { return depth_; }
  // `choices` are in lower case.
  [[nodiscard]] bool at(Choices choices) const {
    return !quoted_ && std::ranges::count(choices, lower_case(text_)) > 0;
  }
  bool take(Choices choices) {
    const bool found = at(choices);
    if (found) next();
    return found;
  }
  void skip(Choices choices) {
    while (at(choices)) next();
  }
  // Goes past the first of those, if there is one.
  bool find(Choices choices) {
    while (!ended() && !at(choices)) next();
    return take(choices);
  }

  // Returns the token that it leaves.
  std::string next() {
    depth_ += at({"("}) ? 1 : at({")"}) ? -1 : 0;
    std::string left = std::exchange(text_, {});
    skip_space();
    quoted_ = !rest_.empty() && std::string_view("`'\"").find(rest_[0]) != std::string_view::npos;
    if (quoted_) {
      read_quoted();
    } else if (!rest_.empty()) {
      const auto in_word = [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '_' || c == '$' || c >= 0x80;
      };
      text_ =
          rest_.substr(0, std::max<std::size_t>(std::ranges::find_if_not(rest_, in_word) - rest_.begin(), 1));
      rest_.remove_prefix(text_.size());
    }
    return left;
  }

 private:
  void skip_past(std::string_view end) {
    const std::size_t at = rest_.find(end);
    rest_.remove_prefix(at == std::string_view::npos ? rest_.size() : at + end.size());
  }

  // The server runs what stands in /*!VERSION ... */, and logs it as a plain comment if it did not.
  void skip_space() {
    while (!rest_.empty()) {
      if (std::isspace(static_cast<unsigned char>(rest_[0])) != 0) {
        rest_.remove_prefix(1);
      } else if (rest_.starts_with("/*!") || rest_.starts_with("/*M!")) {
        skip_past("!");
        rest_.remove_prefix(std::min(rest_.find_first_not_of("0123456789"), rest_.size()));
      } else if (rest_.starts_with("/*")) {
        rest_.remove_prefix(2);
        skip_past("*/");
      } else if (rest_.starts_with("*/")) {
        rest_.remove_prefix(2);
      } else if (rest_[0] == '#' || (rest_.starts_with("--") && rest_.size() > 2 && rest_[2] <= ' ')) {
        skip_past("\n");
      } else {
        return;
      }
    }
  }

  void read_quoted() {
    const char quote = rest_[0];
    std::size_t at = 1;
    for (; at < rest_.size(); ++at) {
      const bool has_more = at + 1 < rest_.size();
      if (rest_[at] == quote && (!has_more || rest_[at + 1] != quote)) break;
      if (has_more && (rest_[at] == quote || (rest_[at] == '\\' && backslash_escapes_ && quote != '`'))) ++at;
      text_ += rest_[at];
    }
    rest_.remove_prefix(std::min(at + 1, rest_.size()));
  }

  std::string_view rest_;
  bool backslash_escapes_;
  std::string text_;
  bool quoted_ = false;
  int depth_ = 0;
};

class StatementReader {
 public:
  StatementReader(std::string_view sql, const std::string& database, bool backslash_escapes)
      : in_(sql, backslash_escapes), database_(database) {}

  std::vector<Effect> read() && {
    // MariaDB's SET STATEMENT variable = value FOR statement.
    if (in_.take({"set"}) && !(in_.take({"statement"}) && in_.find({"for"}))) return {};
    if (in_.take({"create"})) {
      read_definition(Effect::Kind::create);
    } else if (in_.take({"alter"})) {
      read_definition(Effect::Kind::alter);
    } else if (in_.take({"drop"})) {
      read_definition(Effect::Kind::drop);
    } else if (in_.take({"rename"})) {
      if (in_.take({"table", "tables"})) read_renames();
    } else if (in_.take({"truncate"})) {
      in_.take({"table"});
      add(Effect::Kind::truncate, table_name());
    } else if (!in_.ended() && !in_.at({"grant", "revoke", "flush", "analyze", "optimize", "repair",
                                        "install", "uninstall", "release"})) {
      add(Effect::Kind::rows, changed_table());
    }
    return std::move(effects_);
  }

 private:
  void add(Effect::Kind kind, TableName name, TableName new_name = {}) {
    effects_.push_back({kind, std::move(name), std::move(new_name)});
  }

  TableName table_name() {
    std::string first = in_.at({"."}) ? database_ : in_.next();
    if (in_.take({"."})) return {std::move(first), in_.next()};
    return {database_, std::move(first)};
  }

  void skip_if_exists() { in_.skip({"if", "not", "exists"}); }

  void read_definition(Effect::Kind kind) {
    const bool replaces = in_.take({"or"}) && in_.take({"replace"});
    in_.skip({"online", "offline", "ignore", "unique", "fulltext", "spatial", "vector"});
    if (in_.take({"index"})) {
      if (in_.find({"on"})) add(Effect::Kind::alter, table_name());
    } else if (in_.take({"database", "schema"})) {
      skip_if_exists();
      const bool is_unnamed =
          kind == Effect::Kind::alter &&
          in_.at({"default", "character", "char", "charset", "collate", "comment", "encryption", "read"});
      const TableName name{is_unnamed ? database_ : in_.next()};
      if (replaces) add(Effect::Kind::drop, name);
      add(kind, name);
    } else if (in_.take({"table", "tables"})) {
      skip_if_exists();
      const TableName name = table_name();
      if (kind == Effect::Kind::alter) return read_alterations(name);
      if (replaces) add(Effect::Kind::drop, name);
      add(kind, name);
      while (kind == Effect::Kind::drop && in_.take({","})) add(kind, table_name());
      // A server that logs rows rewrites this without the query.
      if (kind == Effect::Kind::create && in_.find({"select"})) add(Effect::Kind::rows, name);
    }
  }

  void read_alterations(const TableName& name) {
    TableName new_name = name;
    bool does_more = false;
    while (!in_.ended()) {
      if (in_.depth() == 0 && in_.take({"table"})) {
        add(Effect::Kind::alter, table_name());  // It trades places with a partition.
      } else if (in_.depth() == 0 && in_.take({"rename"}) && !in_.at({"column", "index", "key"})) {
        in_.take({"to", "as", "="});
        new_name = table_name();
      } else {
        in_.take({"."});  // Even a reserved word is a name after a dot.
        in_.next();
        does_more = true;
      }
    }
    if (does_more || new_name == name) add(Effect::Kind::alter, name);
    if (new_name != name) add(Effect::Kind::rename, name, new_name);
  }

  void read_renames() {
    skip_if_exists();
    do {
      TableName name = table_name();
      in_.find({"to"});
      add(Effect::Kind::rename, std::move(name), table_name());
    } while (in_.take({","}));
  }

  // Nothing, unless it plainly changes one table.
  TableName changed_table() {
    const bool adds = in_.take({"insert", "replace"}) || (in_.take({"load"}) && in_.find({"table"}));
    if (!adds && !in_.take({"update", "delete"})) return {};
    in_.skip({"low_priority", "high_priority", "delayed", "quick", "ignore", "into", "from"});
    TableName name = table_name();
    return adds || in_.ended() || in_.at({"set", "where", "order", "limit"}) ? name : TableName();
  }

  Tokens in_;
  const std::string& database_;
  std::vector<Effect> effects_;
};

}  // namespace

std::vector<Effect> effects_of(std::string_view sql, const std::string& database, bool backslash_escapes) {
  return StatementReader(sql, database, backslash_escapes).read();
}

}  // namespace outfall::mysql
