#include "sink/file_pipeline.h"

#include <algorithm>

#include "outfall/error.h"

namespace outfall {
namespace {

// What a step costs beside its bytes, so that very many tiny files cannot queue up.
constexpr std::size_t step_overhead = 8 << 10;

}  // namespace

Backlog::~Backlog() {
  fail(std::make_exception_ptr(Error(Error::Kind::superseded, "the batch was dropped")));
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return jobs_ == 0; });
}

void Backlog::post(Pool& pool, std::function<void()> job) {
  {
    const std::lock_guard lock(mutex_);
    ++jobs_;
  }
  pool.post([this, &pool, job = std::move(job)]() mutable {
    const Activity::Scope scope(activity_, &pool == &writing ? Doing::writing : Doing::compressing);
    std::exchange(job, nullptr)();
    const std::lock_guard lock(mutex_);
    if (--jobs_ == 0) finished_.notify_all();
  });
}

void Backlog::wait_for_room() {
  // After a failure the steps are dropped, which also makes room.
  while (!budget.has_room()) {
    const Blocking blocking;
    budget.wait_for_room(std::chrono::seconds(1));
  }
  if (const auto error = failure()) std::rethrow_exception(error);
}

void Backlog::fail(std::exception_ptr error) {
  const std::lock_guard lock(mutex_);
  if (!error_) error_ = std::move(error);
}

std::exception_ptr Backlog::failure() {
  const std::lock_guard lock(mutex_);
  return error_;
}

FilePipeline::FilePipeline(Backlog& backlog, StagingArea& area, ContainerWork& work, std::string name)
    : backlog_(backlog),
      codec_(area.codec),
      encoding_(dynamic_cast<const GroupFormat*>(work.format) != nullptr ? &work.encoding : nullptr),
      file_(area, std::move(name)) {
  if (work.format != nullptr) container_.emplace(work, file_);
}

FilePipeline::Step& FilePipeline::push(Step step) {
  std::size_t size = step.bytes.capacity() + step.reserved + step_overhead;
  for (const Buffer& chunk : step.chunks) size += chunk.capacity();
  step.charge = {backlog_.budget, size};
  const std::lock_guard lock(mutex_);
  if (step.ready && !container_) {
    sizes_.raw += step.bytes.size();
    sizes_.stored += step.bytes.size();
  }
  Step& queued = steps_.emplace_back(std::move(step));
  start_writing();
  return queued;
}

FilePipeline::Outputs FilePipeline::push_with_result(Step step) {
  Outputs outputs = step.result.emplace().get_future();
  push(std::move(step));
  return outputs;
}

void FilePipeline::connect(bool visible) {
  push({[this, visible](Step&) {
    file_.connect(visible);
    return std::vector<Output>();
  }});
}

void FilePipeline::begin(const FileStart& start) {
  container_->begin(start);
  const auto catch_up = [this](Step&) {
    container_->catch_up();
    return std::vector<Output>();
  };
  push({.action = catch_up, .pool = encoding_});
}

void FilePipeline::write_whole(const FileStart& start, std::vector<Buffer> chunks) {
  container_->begin(start);
  connect(false);
  const auto write = [this](Step& step) {
    container_->catch_up();
    for (const Buffer& chunk : step.chunks) container_->write(chunk.view(), chunk.size());
    container_->finish();
    return std::vector<Output>();
  };
  push({.action = write, .chunks = std::move(chunks), .pool = encoding_});
}

void FilePipeline::write_to_container(Buffer raw, std::shared_ptr<Spill> spill) {
  const bool encodes = !spill && encoding_ == nullptr;
  Pool* const pool = spill ? nullptr : encoding_;
  const auto append = [this, size = raw.size(), spill = std::move(spill)](Step& step) {
    spill ? container_->spill(step.bytes.view(), spill) : container_->write(step.bytes.view(), size);
    return std::vector<Output>();
  };
  Step& step = push({.action = append, .bytes = std::move(raw), .pool = pool, .ready = !encodes});
  if (encodes)
    backlog_.post(backlog_.compressing, [self = shared_from_this(), &step] { self->compress(step); });
}

void FilePipeline::write(Buffer raw, std::shared_ptr<Spill> spill) {
  if (container_) return write_to_container(std::move(raw), std::move(spill));
  const auto append = [this, spill = std::move(spill)](Step& step) {
    file_.write(std::move(step.bytes), spill);
    return std::vector<Output>();
  };
  Step& step = push({.action = append, .bytes = std::move(raw), .ready = codec_ == nullptr});
  if (codec_ != nullptr)
    backlog_.post(backlog_.compressing, [self = shared_from_this(), &step] { self->compress(step); });
}

void FilePipeline::show(bool to_disk) {
  const auto flush = [this, to_disk](Step&) {
    to_disk ? void(file_.sync(0)) : file_.flush();
    return std::vector<Output>();
  };
  push({.action = flush, .shows = true});
}

FilePipeline::Outputs FilePipeline::sync(std::uint64_t records) {
  return push_with_result({[this, records](Step&) { return std::vector{file_.sync(records)}; }});
}

FilePipeline::Outputs FilePipeline::close(std::uint64_t records) {
  if (encoding_ != nullptr) {
    const auto finish = [this](Step&) {
      container_->finish();
      return std::vector<Output>();
    };
    push({.action = finish, .pool = encoding_});
  }
  const auto close = [this, records](Step&) {
    if (container_) container_->send();
    return file_.close(records);
  };
  return push_with_result(
      {.action = close, .reserved = encoding_ != nullptr ? ContainerFile::write_size / 2 : 0});
}

void FilePipeline::compress(Step& step) {
  Buffer stored;
  try {
    if (!backlog_.failure()) {
      container_ ? container_->blocks()->encode(step.bytes.view(), stored)
                 : codec_->compress(step.bytes.view(), stored);
    }
  } catch (...) {
    backlog_.fail(std::current_exception());
  }
  const Buffer raw = std::exchange(step.bytes, std::move(stored));
  step.charge = {backlog_.budget, step.bytes.capacity() + step_overhead};
  const std::lock_guard lock(mutex_);
  if (!container_) sizes_ = {sizes_.raw + raw.size(), sizes_.stored + step.bytes.size()};
  step.ready = true;
  compressed_.notify_all();
  start_writing();
}

void FilePipeline::start_writing() {
  if (writing_ || steps_.empty() || !steps_.front().ready) return;
  writing_ = true;
  Pool* const pool = steps_.front().pool;
  backlog_.post(pool != nullptr ? *pool : backlog_.writing,
                [self = shared_from_this(), pool] { self->write_ready_steps(pool); });
}

void FilePipeline::write_ready_steps(Pool* pool) {
  for (;;) {
    std::deque<Step> taken;
    {
      const std::lock_guard lock(mutex_);
      for (; !steps_.empty() && steps_.front().ready && steps_.front().pool == pool; steps_.pop_front())
        taken.push_back(std::move(steps_.front()));
      writing_ = !taken.empty();
      if (!writing_) return start_writing();
    }
    for (auto shows = std::ranges::count_if(taken, &Step::shows); !taken.empty(); taken.pop_front()) {
      if (!taken.front().shows || --shows == 0) perform(taken.front());
    }
  }
}

// After any failure nothing more is reported durable, of this file or another.
void FilePipeline::perform(Step& step) {
  try {
    if (const auto error = backlog_.failure()) std::rethrow_exception(error);
    std::vector<Output> outputs = step.action(step);
    if (container_) {
      const std::lock_guard lock(mutex_);
      sizes_ = container_->sizes();
    }
    if (step.result) step.result->set_value(std::move(outputs));
  } catch (...) {
    backlog_.fail(std::current_exception());
    if (step.result) step.result->set_exception(std::current_exception());
  }
}

FilePipeline::Sizes FilePipeline::sizes() {
  const std::lock_guard lock(mutex_);
  return sizes_;
}

FilePipeline::Sizes FilePipeline::sizes_after(std::uint64_t raw) {
  const Blocking blocking;
  if (container_) {
    const auto flush = [this](Step&) {
      container_->flush();
      return std::vector<Output>();
    };
    push_with_result({.action = flush, .pool = encoding_}).get();
  }
  std::unique_lock lock(mutex_);
  compressed_.wait(lock, [&] { return sizes_.raw >= raw; });
  return sizes_;
}

}  // namespace outfall
