#include "java/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>

#include "base/environment.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/secret_mask.h"
#include "base/text.h"

namespace forage::java {
namespace {

constexpr std::size_t kChannelsMax = 32;
constexpr std::chrono::milliseconds kCheckInterval{50};

// As Worker.Status in the worker.
enum class ReplyStatus { kDone, kFailed, kFatal };

// False if the time passed first.
bool AwaitPipe(int descriptor, short event) {
  pollfd wanted = {.fd = descriptor, .events = event};
  return poll(&wanted, 1, static_cast<int>(kCheckInterval.count())) > 0;
}

}  // namespace

Worker::Worker(const WorkerLaunch& launch)
    : channels_(std::min<std::size_t>(2 * CoreCount() + 1, kChannelsMax)) {
  SpawnRequest request = PrepareWorker(launch, channels_.size());
  request.descriptors = {{STDOUT_FILENO, output_.write_end()},
                         {STDERR_FILENO, output_.write_end()}};
  int number = STDERR_FILENO;
  for (const Channel& channel : channels_) {
    request.descriptors[++number] = channel.requests.read_end();
    request.descriptors[++number] = channel.replies.write_end();
  }
  process_.emplace(std::move(request));
  output_.CloseWriteEnd();
  for (Channel& channel : channels_) {
    channel.requests.CloseReadEnd();
    channel.replies.CloseWriteEnd();
    fcntl(channel.requests.write_end(), F_SETFL, O_NONBLOCK);
    fcntl(channel.replies.read_end(), F_SETFL, O_NONBLOCK);
    idle_.push_back(&channel);
  }
  output_reader_ = std::jthread([this](const std::stop_token& stop) { KeepOutput(stop); });
}

// The process goes first, which ends the reader's wait.
Worker::~Worker() { process_.reset(); }

bool Worker::IsRunning() {
  const std::lock_guard lock(mutex_);
  return process_ && !process_->Status();
}

MessageReader Worker::Call(const MessageWriter& request, const std::function<void()>& check) {
  if (request.bytes().size() > kMessageMaxBytes) {
    throw Error(
        {.cause = "more than " + HumanBytes(kMessageMaxBytes) + " would go to Java at once"});
  }
  Channel& channel = Borrow(check);
  ByteBuffer bytes;
  try {
    bytes.AppendValue(static_cast<std::uint32_t>(request.bytes().size()));
    bytes.Append(request.bytes());  // A second write would wake the worker twice.
    Send(channel, bytes.view(), check);
    bytes = Receive(channel, sizeof(std::uint32_t), check);
    bytes = Receive(channel, LoadUnaligned<std::uint32_t>(bytes.data()), check);
  } catch (...) {
    End(std::current_exception());
  }
  GiveBack(channel);
  MessageReader reply(std::move(bytes));
  const auto status = static_cast<ReplyStatus>(reply.ReadInt());
  if (status == ReplyStatus::kDone) return reply;
  ErrorText text{.cause = Printable(reply.ReadText()), .fix = reply.ReadText()};
  if (status == ReplyStatus::kFatal) End(std::make_exception_ptr(Error(text)));
  throw Error(std::move(text));
}

Worker::Channel& Worker::Borrow(const std::function<void()>& check) {
  std::unique_lock lock(mutex_);
  while (!channel_is_idle_.wait_for(lock, kCheckInterval,
                                    [&] { return reason_for_end_ || !idle_.empty(); })) {
    check();
  }
  if (reason_for_end_) std::rethrow_exception(reason_for_end_);
  Channel& channel = *idle_.back();
  idle_.pop_back();
  return channel;
}

void Worker::GiveBack(Channel& channel) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(&channel);
  channel_is_idle_.notify_one();
}

void Worker::Send(const Channel& channel, std::string_view bytes,
                  const std::function<void()>& check) {
  const int pipe = channel.requests.write_end();
  while (!bytes.empty()) {
    const ssize_t count = write(pipe, bytes.data(), bytes.size());
    if (count > 0) {
      bytes.remove_prefix(count);
    } else if (errno != EAGAIN && errno != EINTR) {
      return;  // The worker has ended, and may have left its reason as a reply.
    } else if (!AwaitPipe(pipe, POLLOUT)) {
      check();
    }
  }
}

ByteBuffer Worker::Receive(const Channel& channel, std::size_t size,
                           const std::function<void()>& check) {
  const int pipe = channel.replies.read_end();
  ByteBuffer bytes;
  while (bytes.size() < size) {
    char* const room = bytes.Room(size - bytes.size());
    const ssize_t count = read(pipe, room, size - bytes.size());
    if (count > 0) {
      bytes.Keep(room + count);
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
      throw UnexpectedEnd();
    } else if (!AwaitPipe(pipe, POLLIN)) {
      check();
      // A program that Java has started may hold the pipe open.
      if (!IsRunning() && !AwaitPipe(pipe, POLLIN)) throw UnexpectedEnd();
    }
  }
  return bytes;
}

void Worker::End(const std::exception_ptr& reason) {
  const std::lock_guard lock(mutex_);
  if (!reason_for_end_) reason_for_end_ = reason;
  process_.reset();
  std::rethrow_exception(reason_for_end_);
}

Error Worker::UnexpectedEnd() {
  std::this_thread::sleep_for(kCheckInterval * 2);  // For its status and its last output to arrive.
  const std::scoped_lock lock(mutex_, output_mutex_);
  const std::optional<int> status = process_ ? process_->Status() : std::nullopt;
  std::string cause = "Java " + (status ? HowItEnded(*status) : "ended");
  // Java prints the options that it finds in its environment.
  const std::string printed = SecretMask().Hide(Trim(last_output_));
  if (!printed.empty()) cause += ", after it printed: " + Printable(ReplaceAll(printed, "\n", " "));
  return Error({.cause = std::move(cause),
                .fix = "set FORAGE_JAVA_LOG to a file to see all that it prints"});
}

void Worker::KeepOutput(const std::stop_token& stop) {
  constexpr std::size_t kKeptBytes = 600;
  std::ofstream log(VariableOrEmpty("FORAGE_JAVA_LOG"), std::ios::binary | std::ios::app);
  std::array<char, 1 << 14> buffer;
  for (bool is_ready = false; is_ready || !stop.stop_requested();) {
    is_ready = AwaitPipe(output_.read_end(), POLLIN);
    if (!is_ready) continue;
    const ssize_t count = read(output_.read_end(), buffer.data(), buffer.size());
    if (count <= 0) return;
    log.write(buffer.data(), count).flush();
    const std::lock_guard lock(output_mutex_);
    last_output_.append(buffer.data(), count);
    last_output_.erase(0, last_output_.size() - std::min(last_output_.size(), kKeptBytes));
  }
}

}  // namespace forage::java
