#include "connectors/files/visit.h"

#include "base/fail.h"
#include "base/times.h"
#include "connectors/files/readiness.h"
#include "connectors/files/remote_identity.h"
#include "outfall/log.h"

namespace outfall::files {

void Visit::step(Errand& errand) {
  if (!reading_) return begin(errand);
  errand.start([this] { loaded_ = reading_->load(); },
               [this](const std::optional<Error>& fault) { fault ? after_fault(*fault) : after_load(); },
               reading_->fetches());
}

// A file on trust is in memory, so no errand of its is pending.
void Visit::vouch() try {
  if (std::exchange(on_trust_, false)) reading_->end_trust();
} catch (const Error& fault) {
  take_back(fault);
}

// The next attempt tests each file before its first line is sent, and so comes upon the fault in time.
void Visit::take_back(const Error& fault) {
  task_.trusts = false;
  fail(Error::Kind::superseded, "the batch is dropped, as it holds lines of {}: {}", job_.file.url,
       fault.what());
}

void Visit::begin(Errand& errand) {
  split_ = task_.context.claim(job_.file.url);
  if (digest_of(split_->position()) != job_.position) return end(Rescan::soon);
  if (!options_.is_remote()) return use_file();
  errand.start(
      [this] { finding_ = inspect(options_, job_); },
      [this](const std::optional<Error>& fault) { fault ? after_fault(*fault) : after_inspection(); });
}

void Visit::after_inspection() {
  if (finding_ == Finding::ready) return use_file();
  if (finding_ == Finding::unfinished) task_.backlog.note_unfinished(job_.file);
  if (finding_ != Finding::too_young) return end(Rescan::later);
  if (!task_.polls) log::info(fmt::format("{} is left because it is not ready", job_.file.url));
  end(Rescan::never);
}

void Visit::use_file() {
  if (!job_.reads) return review();
  // With no id to tell them apart, a changed file whose name was spent is the next one of that name.
  const auto mark = options_.is_remote() ? Bookmark::of(split_->position()) : std::nullopt;
  if (mark && mark->stage == Stage::spent) task_.advance(split_, {});
  const bool is_whole = !may_be_written(options_, job_.file) && !may_be_uploading(options_, job_.file);
  reading_.emplace(options_, job_.file, split_, job_.goal, task_.trusts && is_whole);
}

void Visit::review() {
  Bookmark mark = *Bookmark::of(split_->position());
  if (!same_version(mark.file, job_.file.info)) {
    mark.file.modified_ms = 0;  // So that surveys see the change, which the listing hides.
    task_.advance(split_, mark.position(now_ms()));
    return end(Rescan::soon);
  }
  // The later time tells surveys that the listing hides nothing.
  const bool ends_doubt = mark.stage != Stage::spent && is_past_its_minute(split_->position()->time_ms);
  if (mark.stage < job_.goal || ends_doubt) {
    mark.stage = job_.goal;
    task_.advance(split_, mark.position(now_ms()));
  }
  if (mark.stage == Stage::spent && options_.takes_away && job_.file.selected) remove_once_committed();
  end(Rescan::never);
}

void Visit::after_load() {
  const Digest before = digest_of(split_->position());
  reading_->emit(task_.context);
  if (digest_of(split_->position()) != before) {
    task_.note_advance(*split_);
    on_trust_ = reading_->on_trust();
  }
  count_bytes(reading_->finished() ? job_.file.info.size : reading_->progress());
  if (!reading_->finished()) return;
  const Stage stage = reading_->stage();
  if (stage < job_.last_goal && reading_->goal() == job_.goal) return end(Rescan::later);
  if (stage == Stage::spent) remove_once_committed();
  if (stage == Stage::waiting && !task_.polls)
    log::info(fmt::format("the last line of {} waits for its line break, as the file may still be written",
                          job_.file.url));
  end(Rescan::never);
}

void Visit::after_fault(const Error& fault) {
  if (on_trust_) take_back(fault);
  const ListedFile& file = job_.file;
  Backlog& backlog = task_.backlog;
  if (fault.kind() == Error::Kind::unavailable) {
    // vsftpd keeps a reader waiting for as long as the file is being uploaded.
    if (may_be_uploading(options_, file)) backlog.note_unfinished(file);
    outage_ = fault;
    return end(Rescan::soon);
  }
  if (fault.kind() == Error::Kind::not_found && !(options_.is_remote() && backlog.note_missing(file)))
    return end(Rescan::soon);
  if (is_compressed(options_, file) && may_be_uploading(options_, file)) {
    backlog.note_unfinished(file);
    return end(Rescan::later);
  }
  backlog.note_fault(job_);
  const std::string message = fmt::format("{} has not landed in full: {}", file.url, fault.what());
  if (is_compressed(options_, file) && may_be_written(options_, file)) {
    log::warn_once(message + "; it may still be arriving, and is tried again");
  } else {
    task_.report(message);
  }
  count_bytes(file.info.size);
  end(Rescan::never);
}

void Visit::remove_once_committed() {
  const std::string& name = split_->name();
  const Position& last = *split_->position();
  task_.backlog.keep(name);
  remover_.add(job_, last);
  if (task_.context.committed(name) == last) remover_.committed(name, last);
}

void Visit::count_bytes(std::uint64_t of_file) {
  if (of_file > bytes_counted_) task_.backlog.bytes_done += of_file - std::exchange(bytes_counted_, of_file);
}

void Visit::end(Rescan rescan) {
  ended_ = true;
  task_.backlog.put_down(job_, rescan);
}

}  // namespace outfall::files
