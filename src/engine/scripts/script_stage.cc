#include "engine/scripts/script_stage.h"

#include <arrow/record_batch.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <numeric>
#include <thread>
#include <utility>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/process_group.h"
#include "base/secret_mask.h"
#include "base/text.h"
#include "engine/scripts/script_command.h"
#include "engine/scripts/script_log.h"
#include "engine/scripts/script_text.h"

namespace forage::engine {
namespace {

constexpr int kScriptPollMilliseconds = 50;
constexpr int kScriptPipeBytes = 256 << 10;
// Hive does not notice unread input that fits in a pipe, and scripts that only print rely on that.
constexpr std::size_t kUnreadBytesMax = 64 << 10;
constexpr std::string_view kPartialSetting = "hive.exec.script.allow.partial.consumption";

std::string ScriptTitle(const hiveql::QueryStage& stage) {
  return "the script " + Quoted(SecretMask().HideCredentials(stage.script->command));
}

// Runs `work`, and makes an Error from it point at the script.
auto AtScript(const hiveql::QueryStage& stage, const auto& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kFailure) throw;
    const ErrorText& text = error.text();
    throw ErrorAt(stage.script->position,
                  text.place.empty() ? text.cause : text.place + ": " + text.cause, text.fix);
  }
}

}  // namespace

void ScriptFailure::Set(std::exception_ptr failure) {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = std::move(failure);
}

void ScriptFailure::ThrowIfSet() const {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

// One thread feeds the script while the reader takes its output and its messages, so no buffering
// of the script's can block both. forage keeps the input's reading end open too, and so learns
// what the script left unread.
class ScriptStage::Run {
 public:
  Run(ScriptStage& owner, const std::vector<std::size_t>& columns)
      : owner_(owner),
        decoder_(owner.stage_, owner.context_.settings, columns, &owner.met_invalid_text_),
        log_(owner.context_.settings) {
    fcntl(input_.write_end(), F_SETFL, O_NONBLOCK);
    // Larger pipes only save time, so it does not matter if the system refuses.
    for (const Pipe* pipe : {&input_, &output_})
      fcntl(pipe->write_end(), F_SETPIPE_SZ, kScriptPipeBytes);
    feeder_ = std::jthread([this] { Feed(); });
  }

  ~Run() {
    process_.reset();
    feeding_.Cancel();
  }

  bool has_ended() const { return has_ended_; }

  Batch Next() {
    const Job::Scope scope(owner_.job_);
    try {
      while (true) {
        if (Batch batch = AtScript(owner_.stage_, [&] { return decoder_.Next(); })) return batch;
        if (has_ended_) return nullptr;
        if (process_) {
          ReadOutput();
        } else {
          StartAtFirstRow();
        }
      }
    } catch (...) {
      owner_.failure_.Set(std::current_exception());
      process_.reset();
      throw;
    }
  }

  void Finish() {
    wants_input_ = false;
    while (Next()) {
    }
  }

 private:
  // After a failure the input stays open, so the script never takes a part for the whole.
  void Feed() noexcept {
    const Job::Scope scope(feeding_);
    try {
      ScriptEncoder encoder(owner_.stage_, owner_.context_.settings);
      owner_.input_([&](const Batch& batch) {
        WriteInput(AtScript(owner_.stage_, [&] { return encoder.Encode(*batch); }));
        return wants_input_.load();
      });
      if (encoder.has_split_row()) {
        PrintMessage(fmt::format(
            "Warning: a value held a line break, so {} got its row as several lines; SET "
            "hive.transform.escape.input=true keeps it whole",
            ScriptTitle(owner_.stage_)));
      }
      input_.CloseWriteEnd();
    } catch (...) {
      if (!feeding_.is_cancelled()) owner_.failure_.Set(std::current_exception());
    }
  }

  void WriteInput(std::string_view bytes) {
    while (!bytes.empty()) {
      ThrowIfCancelled();
      const ssize_t count = write(input_.write_end(), bytes.data(), bytes.size());
      if (count >= 0) {
        bytes.remove_prefix(count);
        continue;
      }
      if (errno != EAGAIN && errno != EINTR) throw SystemError("", "cannot feed a script", errno);
      pollfd request = {.fd = input_.write_end(), .events = POLLOUT};
      poll(&request, 1, kScriptPollMilliseconds);
    }
  }

  // Waits briefly for the pipe, and passes on the script's messages meanwhile. Gives poll()'s
  // events.
  int Await(int descriptor, int milliseconds = kScriptPollMilliseconds) {
    std::array<pollfd, 2> requests = {{{descriptor, POLLIN}, {errors_.read_end(), POLLIN}}};
    poll(requests.data(), requests.size(), milliseconds);
    ThrowIfCancelled();
    owner_.failure_.ThrowIfSet();
    if (requests[1].revents != 0) ReadMessages();
    return requests[0].revents;
  }

  // Empty at the end. Valid until the next call.
  std::string_view ReadPipe(const Pipe& pipe) {
    while (true) {
      const ssize_t count = read(pipe.read_end(), buffer_.data(), buffer_.size());
      if (count >= 0) return {buffer_.data(), static_cast<std::size_t>(count)};
      if (errno != EINTR) throw SystemError("", "cannot read from a script", errno);
    }
  }

  void ReadMessages() {
    const std::string_view bytes = ReadPipe(errors_);
    log_.Append(bytes);
    if (bytes.empty()) errors_.CloseReadEnd();
  }

  // As in Hive, a script that gets no rows does not run.
  void StartAtFirstRow() {
    const int events = Await(input_.read_end());
    if ((events & POLLIN) == 0) {
      has_ended_ = events != 0;
      return;
    }
    SpawnRequest request = owner_.request_;
    request.descriptors = {{STDIN_FILENO, input_.read_end()},
                           {STDOUT_FILENO, output_.write_end()},
                           {STDERR_FILENO, errors_.write_end()}};
    AtScript(owner_.stage_, [&] { process_.emplace(std::move(request)); });
    output_.CloseWriteEnd();
    errors_.CloseWriteEnd();
  }

  void ReadOutput() {
    if (Await(output_.read_end()) == 0) {
      // A child that it left behind may hold the pipe open.
      if (process_->Status().value_or(0) != 0) End();
      return;
    }
    const std::string_view bytes = ReadPipe(output_);
    AtScript(owner_.stage_, [&] { bytes.empty() ? decoder_.Finish() : decoder_.Append(bytes); });
    if (bytes.empty()) End();
  }

  void End() {
    for (int pause = 1; !process_->Status(); pause = std::min(2 * pause, kScriptPollMilliseconds))
      Await(-1, pause);
    const int status = *process_->Status();
    process_.reset();
    Await(-1, 0);  // One read takes all that a pipe holds.
    log_.Flush();
    if (status != 0) {
      const std::string tail = log_.Tail();
      throw ErrorAt(owner_.stage_.script->position,
                    fmt::format("{} {}{}", ScriptTitle(owner_.stage_), HowItEnded(status),
                                tail.empty() ? "" : ": " + tail));
    }
    if (!IsTrueProperty(owner_.context_.settings, kPartialSetting)) {
      CheckInputWasRead();
    } else if (owner_.early_end_ == EarlyEnd::kAwait) {
      // The scripts that feed this one must end well too.
      wants_input_ = false;
      while (DiscardInput() > 0) {
      }
    }
    has_ended_ = true;
  }

  // Gives the number of bytes, which is 0 at the input's end.
  std::size_t DiscardInput() {
    while (Await(input_.read_end()) == 0) {
    }
    return ReadPipe(input_).size();
  }

  void CheckInputWasRead() {
    const std::string cause = ScriptTitle(owner_.stage_) + " ended before it had read all its rows";
    std::size_t unread_bytes = 0;
    while (unread_bytes <= kUnreadBytesMax) {
      const std::size_t count = DiscardInput();
      unread_bytes += count;
      if (count > 0) continue;
      if (unread_bytes > 0) PrintMessage("Warning: " + cause);
      return;
    }
    throw ErrorAt(owner_.stage_.script->position, cause,
                  fmt::format("if that is meant, SET {}=true", kPartialSetting));
  }

  ScriptStage& owner_;
  ScriptDecoder decoder_;
  ScriptLog log_;
  std::vector<char> buffer_ = std::vector<char>(kScriptPipeBytes);
  Pipe input_;
  Pipe output_;
  Pipe errors_;
  std::optional<ProcessGroup> process_;
  bool has_ended_ = false;
  std::atomic<bool> wants_input_ = true;
  Job feeding_;
  std::jthread feeder_;  // Last, so that it ends before what it uses.
};

// DuckDB drops it whenever it needs no more rows, even before the script has ended.
class ScriptStage::Reader : public BatchReader {
 public:
  Reader(ScriptStage& owner, const std::vector<std::size_t>& columns)
      : owner_(owner), run_(std::make_unique<Run>(owner, columns)) {}

  ~Reader() override {
    if (owner_.early_end_ == EarlyEnd::kAwait && !run_->has_ended())
      owner_.unfinished_ = std::move(run_);
  }

  Batch Next() override { return run_->Next(); }

 private:
  ScriptStage& owner_;
  std::unique_ptr<Run> run_;
};

ScriptStage::ScriptStage(const hiveql::QueryStage& stage, const ScriptContext& context,
                         EarlyEnd early_end, Input input, ScriptFailure& failure)
    : stage_(stage),
      context_(context),
      early_end_(early_end),
      input_(std::move(input)),
      failure_(failure) {
  AtScript(stage, [&] {
    std::vector<std::size_t> columns(stage.output.size());
    std::iota(columns.begin(), columns.end(), 0);
    const ScriptEncoder checked_input(stage, context_.settings);
    const ScriptDecoder checked_output(stage, context_.settings, columns, nullptr);
    const std::string number = stage.relation.substr(hiveql::kStagePrefix.size());
    request_ = PrepareScriptCommand(stage.script->command, "SCR_" + number, context);
  });
}

ScriptStage::~ScriptStage() = default;

Relation ScriptStage::AsRelation() {
  const auto open = [this](std::size_t /*split*/, const std::vector<std::size_t>& columns) {
    if (has_run_.exchange(true)) {
      throw ErrorAt(stage_.script->position, "this query would run its script a second time",
                    "store the script's rows in a temporary table first");
    }
    const Job::Scope scope(job_);
    return std::make_unique<Reader>(*this, columns);
  };
  // Nothing tells its size. A guess of many rows keeps it off the side of a join that is held.
  constexpr std::int64_t kGuessedRows = 1'000'000;
  return {.schema = stage_.output, .open = open, .estimated_rows = kGuessedRows};
}

void ScriptStage::Finish() {
  if (const std::unique_ptr<Run> run = std::move(unfinished_)) {
    failure_.ThrowIfSet();
    run->Finish();
  }
}

std::optional<std::string> ScriptStage::Note() const {
  if (!met_invalid_text_) return std::nullopt;
  return ScriptTitle(stage_) + " printed text that is not UTF-8, which was read as U+FFFD";
}

}  // namespace forage::engine
