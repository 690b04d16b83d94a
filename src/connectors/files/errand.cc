#include "connectors/files/errand.h"

#include "base/activity.h"
#include "store/interruptible.h"

namespace outfall::files {

void Errand::start(std::function<void()> work, Sequel sequel, bool may_wait) {
  const auto task = std::make_shared<std::packaged_task<std::optional<Error>()>>(
      [work = std::move(work), stop = stop_.get_token()]() -> std::optional<Error> {
        const Interruptible interruptible(stop);
        try {
          work();
          return {};
        } catch (const Error& error) {
          return error;
        }
      });
  outcome_ = task->get_future();
  sequel_ = std::move(sequel);
  remote_&& may_wait ? thread_.post([task] { (*task)(); }) : (*task)();
}

bool Errand::finish(Duration patience) {
  if (const Activity::Scope scope(Doing::waiting); outcome_.wait_for(patience) != std::future_status::ready)
    return false;
  std::exchange(sequel_, nullptr)(outcome_.get());
  return true;
}

void Errand::cancel() {
  if (!std::exchange(sequel_, nullptr)) return;
  std::exchange(stop_, {}).request_stop();
  outcome_.wait();
}

}  // namespace outfall::files
