#include "base/error.h"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/cancellation.h"

namespace forage {
namespace {

std::string FixForErrno(int error_number) {
  switch (error_number) {
    case ENOSPC:
    case EDQUOT:
      return "free some space on that disk and run the command again";
    case EACCES:
    case EPERM:
    case EROFS:
      return "check the path's owner and permissions";
    case EMFILE:
      return "raise the limit on open files with ulimit -n";
    default:
      return "";
  }
}

}  // namespace

Error::Error(ErrorText text, ErrorKind kind) : text_(std::move(text)), kind_(kind) {
  if (!text_.place.empty()) line_ = text_.place + ": ";
  line_ += text_.cause;
  if (!text_.fix.empty()) line_ += "; " + text_.fix;
}

Error Error::At(std::string_view outer_place) const {
  return Error({.place = text_.place.empty() ? std::string(outer_place)
                                             : fmt::format("{}, {}", outer_place, text_.place),
                .cause = text_.cause,
                .fix = text_.fix},
               kind_);
}

void Error::ThrowAt(std::string_view outer_place) const {
  const ErrorText placed = At(outer_place).text();
  switch (kind_) {
    case ErrorKind::kUsage:
      throw UsageError(placed);
    case ErrorKind::kCommitUnknown:
      throw CommitUnknown(placed);
    case ErrorKind::kTransient:
      throw TransientError(placed);
    case ErrorKind::kCancelled:
      throw Cancelled(text_);
    default:
      throw Error(placed);
  }
}

int Error::ExitCode() const {
  return kind_ == ErrorKind::kUsage ? 2 : kind_ == ErrorKind::kCommitUnknown ? 3 : 1;
}

Error SystemError(std::string_view place, std::string_view action, int error_number) {
  return Error(
      {.place = std::string(place),
       .cause = fmt::format("{}: {}", action, std::generic_category().message(error_number)),
       .fix = FixForErrno(error_number)});
}

}  // namespace forage
