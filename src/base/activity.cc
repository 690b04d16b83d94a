#include "base/activity.h"

#include <utility>

namespace outfall {
namespace {

thread_local Activity::Scope* innermost_scope = nullptr;

}  // namespace

Activity::Scope::Scope(Activity* activity, Doing doing)
    : activity_(activity), outer_(std::exchange(innermost_scope, this)) {
  become(doing);
  if (outer_ == nullptr) return;
  suspended_ = outer_->doing_;
  outer_->become(outer_->activity_ == activity_ ? Doing::idle : Doing::held_up);
}

Activity::Scope::~Scope() {
  innermost_scope = outer_;
  if (outer_ != nullptr) outer_->become(suspended_);
  become(Doing::idle);
}

void Activity::Scope::become(Doing doing) {
  if (activity_ == nullptr) return;
  activity_->add(doing, 1);
  activity_->add(std::exchange(doing_, doing), -1);
}

Activity* Activity::current() { return innermost_scope != nullptr ? innermost_scope->activity_ : nullptr; }

Doing Activity::current_doing() { return innermost_scope != nullptr ? innermost_scope->doing_ : Doing::idle; }

void Activity::note_retry() {
  if (Activity* activity = current()) activity->retries_.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace outfall
