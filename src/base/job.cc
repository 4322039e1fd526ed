#include "base/job.h"

namespace forage {
namespace {

thread_local Job* current_job = nullptr;

}  // namespace

Job::Job(MessageSink messages) : Job(&Current(), std::move(messages)) {}

Job& Job::Current() { return current_job == nullptr ? OfProcess() : *current_job; }

// Never destroyed: the signal thread outlives main.
Job& Job::OfProcess() {
  static auto* job = new Job(nullptr, {});
  return *job;
}

Job::Scope::Scope(Job& job) : outer_(std::exchange(current_job, &job)) {}

Job::Scope::~Scope() { current_job = outer_; }

bool Job::TakeMessage(std::string_view line) {
  if (!messages_) return parent_ != nullptr && parent_->TakeMessage(line);
  const std::lock_guard lock(mutex_);
  messages_(line);
  return true;
}

void Job::TallyRows(std::int64_t rows) {
  const std::lock_guard lock(mutex_);
  tallied_rows_ = tallied_rows_.value_or(0) + rows;
}

std::optional<std::int64_t> Job::tallied_rows() const {
  const std::lock_guard lock(mutex_);
  return tallied_rows_;
}

}  // namespace forage
