#pragma once

#include <string_view>

#include "base/fail.h"

namespace outfall {

// Runs a user's code outside any task, where the engine cannot tell whose exception it is.
template <class Action>
void blame(std::string_view who, Action&& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::usage) throw;
    fail(Error::Kind::failed, "{} failed: {}", who, error.what());
  } catch (const std::exception& error) {
    fail(Error::Kind::failed, "{} failed: {}", who, error.what());
  } catch (...) {
    fail(Error::Kind::failed, "{} failed: an exception of an unknown type", who);
  }
}

}  // namespace outfall
