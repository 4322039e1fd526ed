#include "net/zookeeper.h"

#include <fmt/format.h>

#include "base/text.h"
#include "net/big_endian.h"

namespace forage::net {
namespace {

constexpr std::int64_t kZnodeBytesMax = 1 << 20;
constexpr std::chrono::seconds kSessionTime{15};
constexpr std::int32_t kGetData = 4;
constexpr std::int32_t kGetChildren = 8;
constexpr std::int32_t kCloseSession = -11;
constexpr std::int32_t kNoNode = -101;
constexpr std::int32_t kNoAuth = -102;

std::int32_t TakeJuteInteger(std::string_view& bytes) {
  return static_cast<std::int32_t>(TakeBigEndian(bytes, 4));
}

// A length of -1 stands for null.
std::string TakeJuteString(std::string_view& bytes) {
  return std::string(TakeBytes(bytes, std::max(TakeJuteInteger(bytes), 0)));
}

}  // namespace

ZooKeeper::ZooKeeper(const Address& server, std::string access_fix,
                     std::function<void()> while_waiting)
    : socket_(server), access_fix_(std::move(access_fix)) {
  socket_.SetPatience(kSessionTime, std::move(while_waiting));
  // The protocol's version and the last change seen, the time-out, and no session or password.
  socket_.Write(Socket::Framed(std::string(12, '\0') +
                               BigEndian32(std::chrono::milliseconds(kSessionTime).count()) +
                               std::string(8, '\0') + Socket::Framed(std::string(16, '\0'))));
  socket_.ReadFrame(kZnodeBytesMax);
}

ZooKeeper::~ZooKeeper() {
  try {
    socket_.Write(Socket::Framed(BigEndian32(++request_count_) + BigEndian32(kCloseSession)));
  } catch (...) {
    return;  // The server ends the session itself after kSessionTime.
  }
}

std::optional<std::string> ZooKeeper::Ask(std::int32_t operation, const std::string& path) {
  constexpr char kSetsNoWatch = 0;
  socket_.Write(Socket::Framed(BigEndian32(++request_count_) + BigEndian32(operation) +
                               Socket::Framed(path) + kSetsNoWatch));
  const std::string reply = socket_.ReadFrame(kZnodeBytesMax);
  std::string_view rest = reply;
  TakeBytes(rest, 12);  // The request's number, and the last change's.
  const std::int32_t failure = TakeJuteInteger(rest);
  if (failure == kNoNode) return std::nullopt;
  if (failure == kNoAuth) {
    throw Error(
        {.cause = "ZooKeeper lets no anonymous client read " + Quoted(path), .fix = access_fix_});
  }
  if (failure != 0)
    throw TransientError({.cause = fmt::format("ZooKeeper answered with error {}", failure)});
  return std::string(rest);
}

std::optional<std::string> ZooKeeper::Read(const std::string& path) {
  const std::optional<std::string> reply = Ask(kGetData, path);
  if (!reply) return std::nullopt;
  std::string_view rest = *reply;
  return TakeJuteString(rest);
}

std::optional<std::vector<std::string>> ZooKeeper::Children(const std::string& path) {
  const std::optional<std::string> reply = Ask(kGetChildren, path);
  if (!reply) return std::nullopt;
  std::string_view rest = *reply;
  std::vector<std::string> names;
  for (std::int32_t left = TakeJuteInteger(rest); left > 0; --left)
    names.push_back(TakeJuteString(rest));
  return names;
}

}  // namespace forage::net
