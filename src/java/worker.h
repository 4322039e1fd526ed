#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/process_group.h"
#include "java/launch.h"
#include "java/message.h"

namespace forage::java {

// A Java process that answers requests, from several threads at once. It is killed with this
// object, and when forage ends. What it prints goes to the file in FORAGE_JAVA_LOG, or nowhere.
class Worker {
 public:
  explicit Worker(const WorkerLaunch& launch);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  // The service's reply. Its failure is thrown as an Error. `check` is called during a long wait,
  // and if it throws, the worker is killed.
  MessageReader Call(const MessageWriter& request, const std::function<void()>& check);

  // Once this is false, every call throws the reason.
  bool IsRunning();

 private:
  struct Channel {
    Pipe requests;
    Pipe replies;
  };

  Channel& Borrow(const std::function<void()>& check);
  void GiveBack(Channel& channel);
  void Send(const Channel& channel, std::string_view bytes, const std::function<void()>& check);
  ByteBuffer Receive(const Channel& channel, std::size_t size, const std::function<void()>& check);
  // Kills the process, and throws the first reason that was given.
  [[noreturn]] void End(const std::exception_ptr& reason);
  Error UnexpectedEnd();
  void KeepOutput(const std::stop_token& stop);

  std::deque<Channel> channels_;
  Pipe output_;
  std::mutex output_mutex_;
  std::string last_output_;
  std::jthread output_reader_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable channel_is_idle_;
  std::vector<Channel*> idle_;
  std::exception_ptr reason_for_end_;
  std::optional<ProcessGroup> process_;
};

}  // namespace forage::java
