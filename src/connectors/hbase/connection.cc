#include "connectors/hbase/connection.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/cancellation.h"
#include "base/site_settings.h"
#include "base/text.h"
#include "storage/path.h"

namespace forage::hbase {
namespace {

using net::Socket;

constexpr std::int64_t kReplyBytesMax = 512 << 20;
constexpr std::int64_t kTokenBytesMax = 1 << 20;
constexpr std::size_t kCauseBytesMax = 600;
constexpr char kSimpleLogin = 0x50;
constexpr char kKerberosLogin = 0x51;
constexpr std::int32_t kSwitchToSimpleLogin = -88;

// HBase's own flag would have a bug's NullPointerException tried again, and a lost scanner not.
constexpr auto kPassingExceptions = std::to_array<std::string_view>(
    {"CallDroppedException", "CallQueueTooBigException", "LeaseException",
     "MasterNotRunningException", "MasterStoppedException", "NotServingRegionException",
     "OutOfOrderScannerNextException", "PleaseHoldException", "RegionMovedException",
     "RegionOpeningException", "RegionServerAbortedException", "RegionServerStoppedException",
     "RegionTooBusyException", "RpcThrottlingException", "ScannerResetException",
     "ServerNotRunningYetException", "TimeoutIOException", "UnknownScannerException"});

std::string_view FirstLine(std::string_view text) { return text.substr(0, text.find('\n')); }

std::string FixFor(std::string_view java_class, std::string_view cause) {
  if (cause.find("Authentication is required") != std::string_view::npos)
    return "set HBASE_CONF_DIR to the cluster's configuration, and run kinit";
  if (java_class == "AccessDeniedException") return "ask for that permission";
  if (java_class == "UnknownServiceException")
    return "name the master of HBase 2.3 or later, or ZooKeeper";
  return "";
}

MessageWriter ConnectionHeader(Service service, bool names_user) {
  constexpr auto kNames = std::to_array({"ClientMetaService", "MasterService", "ClientService"});
  // Servers give a client that names no version the behaviour of HBase 1.0.
  MessageWriter version;
  version.Bytes(1, "2.0.0");
  for (int required = 2; required <= 6; ++required) version.Bytes(required, "forage");
  MessageWriter header;
  if (names_user) header.Nested(1, MessageWriter().Bytes(1, CurrentUserName()));
  return header.Bytes(2, kNames.at(static_cast<std::size_t>(service)))
      .Bytes(3, "org.apache.hadoop.hbase.codec.KeyValueCodec")
      .Nested(5, version);
}

}  // namespace

void ThrowJavaException(const std::string& place, std::string_view java_class,
                        std::string_view text) {
  std::string cause(FirstLine(text));
  while (cause.starts_with(fmt::format("{}: ", java_class))) cause.erase(0, java_class.size() + 2);
  constexpr std::string_view kCausedBy = "\nCaused by: ";
  if (const std::size_t root = text.rfind(kCausedBy); root != std::string_view::npos) {
    const std::string_view line = FirstLine(text.substr(root + kCausedBy.size()));
    if (cause.find(line) == std::string::npos) cause += fmt::format(", from {}", line);
  }
  const std::string name = Printable(java_class.substr(java_class.rfind('.') + 1));
  ErrorText error{place, fmt::format("{}: {}", name, Printable(cause.substr(0, kCauseBytesMax))),
                  FixFor(name, cause)};
  if (std::ranges::count(kPassingExceptions, name) > 0) throw TransientError(std::move(error));
  throw Refusal(name, std::move(error));
}

std::chrono::seconds SiteTimeout(const Settings& settings, const std::string& property,
                                 std::chrono::seconds otherwise) {
  const std::int64_t given = ParseInteger(HadoopProperty(settings, property)).value_or(0);
  if (given <= 0 || given > INT32_MAX) return otherwise;
  return std::chrono::ceil<std::chrono::seconds>(std::chrono::milliseconds(given));
}

Connection::Connection(const Address& server, Service service, const Settings& settings)
    : place_("HBase at " + Printable(server.ToString())),
      timeout_(SiteTimeout(settings, "hbase.rpc.timeout", std::chrono::minutes(1))) {
  try {
    socket_ = std::make_unique<Socket>(server);
    socket_->SetPatience(timeout_, ThrowIfCancelled);
    const bool uses_kerberos =
        EqualsIgnoreCase(HadoopProperty(settings, "hbase.security.authentication"), "kerberos");
    unsent_ = std::string("HBas") + '\0' + (uses_kerberos ? kKerberosLogin : kSimpleLogin);
    if (uses_kerberos) LogIn(server, service, settings);
    Queue(ConnectionHeader(service, !uses_kerberos).bytes());
  } catch (const Error& error) {
    error.ThrowAt(place_);
  }
}

void Connection::LogIn(const Address& server, Service service, const Settings& settings) {
  const std::string property = fmt::format(
      "hbase.{}.kerberos.principal", service == Service::kRegions ? "regionserver" : "master");
  net::Login login{.principal = HadoopProperty(settings, property)};
  if (login.principal.empty())
    throw Error({.cause = "hbase-site.xml asks for Kerberos, and lacks " + property});
  if (const std::string asked = HadoopProperty(settings, "hbase.rpc.protection"); !asked.empty())
    login.protection_min = net::ParseProtection(asked);
  net::KerberosAgreement agreed = net::NegotiateKerberos(
      login, server.host, [&](std::string_view token) { return ExchangeToken(token); });
  Send(agreed.last_token);
  if (agreed.protection != net::Protection::kAuthentication) layer_ = std::move(agreed.layer);
}

std::string Connection::ExchangeToken(std::string_view token) {
  Send(token);
  std::array<char, 8> head{};
  socket_->Read(head);
  std::string_view rest(head.data(), head.size());
  const bool is_refused = TakeBigEndian(rest, 4) != 0;
  const auto size = static_cast<std::int32_t>(TakeBigEndian(rest, 4));
  if (size == kSwitchToSimpleLogin) {
    throw Error({.cause = "hbase-site.xml asks for Kerberos, which this server does not use",
                 .fix = "set HBASE_CONF_DIR to this cluster's configuration"});
  }
  if (size < 0 || size > kTokenBytesMax)
    throw Error({.cause = "the server does not answer the login in SASL"});
  std::string answer(size, '\0');
  socket_->Read(answer);
  if (!is_refused) return answer;
  throw Error(
      {.cause = "the server refused the login: " + Printable(socket_->ReadFrame(kTokenBytesMax)),
       .fix = "run kinit, and check the principals in hbase-site.xml"});
}

void Connection::Queue(std::string_view payload) {
  const std::string frame = Socket::Framed(payload);
  unsent_ += layer_ ? Socket::Framed(layer_->Wrap(frame)) : frame;
}

void Connection::Send(std::string_view payload) {
  Queue(payload);
  socket_->Write(std::exchange(unsent_, ""));
}

std::string Connection::Receive() {
  if (!layer_) return socket_->ReadFrame(kReplyBytesMax);
  const auto take = [&](std::size_t count) {
    while (unwrapped_.size() < count)
      unwrapped_ += layer_->Unwrap(socket_->ReadFrame(kReplyBytesMax));
    std::string taken = unwrapped_.substr(0, count);
    unwrapped_.erase(0, count);
    return taken;
  };
  const std::string length = take(4);
  std::string_view digits = length;
  const std::uint64_t size = TakeBigEndian(digits, 4);
  if (size > kReplyBytesMax)
    throw Error({.cause = "a reply is over " + HumanBytes(kReplyBytesMax)});
  return take(size);
}

Reply Connection::Ask(const Call& call) {
  const std::chrono::seconds timeout = call.timeout.count() > 0 ? call.timeout : timeout_;
  socket_->SetPatience(timeout, call.outlives_cancel ? nullptr : ThrowIfCancelled);
  MessageWriter request_header;
  request_header.Number(1, ++calls_).Bytes(3, call.method).Number(4, 1);
  request_header.Number(7, std::chrono::milliseconds(timeout).count());
  Message failure;
  try {
    Send(request_header.Delimited() + call.request.Delimited());
    Reply reply{.frame = std::make_shared<const std::string>(Receive())};
    reply.cells = *reply.frame;
    const Message header = Message::TakeDelimited(reply.cells);
    if (!header.Has(2)) {
      reply.message = Message::TakeDelimited(reply.cells);
      if (header.Number(1) == calls_ && header.Nested(3).Number(1) == reply.cells.size())
        return reply;
      throw Error({.cause = "the reply does not match the request"});
    }
    failure = header.Nested(2);
  } catch (const TransientError& error) {
    throw ReplyLost(error.At(place_).text());
  } catch (const Error& error) {
    error.ThrowAt(place_);
  }
  ThrowJavaException(place_, failure.Bytes(1), failure.Bytes(2));
}

}  // namespace forage::hbase
