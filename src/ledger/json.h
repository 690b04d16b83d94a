#pragma once

#include <string>
#include <string_view>

#include "ledger/entry.h"
#include "store/store.h"

namespace outfall {

// The stored form of an Entry, LedgerState, RunRecord, Holdings, Note or LastError: one line of versioned
// JSON.
template <class Document>
[[nodiscard]] std::string encode(const Document& document);

// `url` names the document if it is damaged or from a newer release.
template <class Document>
[[nodiscard]] Document decode(std::string_view json, std::string_view url);

template <class Document>
[[nodiscard]] Document load(Store& store, const std::string& path) {
  return decode<Document>(read_file(store, path), store.url(path));
}

}  // namespace outfall
