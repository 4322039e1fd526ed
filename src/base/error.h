#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace forage {

struct ErrorText {
  std::string place;  // "row 7, column name", a path, a server. May be empty.
  std::string cause;
  std::string fix;  // What the user can do. May be empty when the cause says it.
};

enum class ErrorKind { kFailure, kUsage, kCommitUnknown, kTransient, kCancelled };

// Ends a command with exit code 1: it failed and changed nothing.
// Thrown where the facts are known, and printed once, by main.
class Error : public std::exception {
 public:
  explicit Error(ErrorText text, ErrorKind kind = ErrorKind::kFailure);

  const char* what() const noexcept override { return line_.c_str(); }
  const ErrorText& text() const { return text_; }
  ErrorKind kind() const { return kind_; }
  int ExitCode() const;

  // The same error, with an outer place put before its own.
  Error At(std::string_view outer_place) const;
  // Throws that as the class of its kind, so that a fault which may pass is still retried. A
  // cancellation has no place.
  [[noreturn]] void ThrowAt(std::string_view outer_place) const;

 private:
  ErrorText text_;
  ErrorKind kind_;
  std::string line_;
};

// The command line is wrong.
class UsageError : public Error {
 public:
  explicit UsageError(ErrorText text) : Error(std::move(text), ErrorKind::kUsage) {}
};

// The change may or may not have been made. Nothing may retry it unasked.
class CommitUnknown : public Error {
 public:
  explicit CommitUnknown(ErrorText text) : Error(std::move(text), ErrorKind::kCommitUnknown) {}
};

// A fault that may pass by itself, such as a lost connection or a busy server. Nothing changed.
class TransientError : public Error {
 public:
  explicit TransientError(ErrorText text) : Error(std::move(text), ErrorKind::kTransient) {}
};

// The failure of a system call, such as SystemError(path, "cannot write", errno).
Error SystemError(std::string_view place, std::string_view action, int error_number);

}  // namespace forage
