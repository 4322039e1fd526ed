#include "storage/remote/hdfs/replies.h"

#include <fmt/format.h>

#include "base/text.h"

namespace forage::remote {
namespace {

std::string RemoteField(const HttpReply& reply, const char* name) {
  if (reply.status < 400) return "";
  const nlohmann::json body = nlohmann::json::parse(reply.body, nullptr, false);
  if (!body.contains("RemoteException") || !body["RemoteException"].contains(name)) return "";
  const nlohmann::json& field = body["RemoteException"][name];
  return field.is_string() ? field.get<std::string>() : "";
}

}  // namespace

std::string ExceptionOf(const HttpReply& reply) { return RemoteField(reply, "exception"); }

std::string FirstLineOfRefusal(const HttpReply& reply) {
  const std::string message = RemoteField(reply, "message");
  return message.empty() ? fmt::format("the server answered with status {}", reply.status)
                         : Printable(message.substr(0, message.find('\n')));
}

bool IsMissing(const HttpReply& reply) {
  const std::string exception = ExceptionOf(reply);
  return exception == "FileNotFoundException" || exception == "ParentNotDirectoryException" ||
         (exception == "AccessControlException" &&
          reply.body.find("is not a directory") != std::string::npos);
}

bool IsNotReady(const HttpReply& reply) {
  const std::string exception = ExceptionOf(reply);
  return reply.status == 503 || exception == "StandbyException" ||
         exception == "RetriableException" || exception == "ObserverRetryOnActiveException" ||
         RemoteField(reply, "message").find("StandbyException") != std::string::npos;
}

void CheckReply(const HttpReply& reply, const std::string& place) {
  if (reply.status < 300) return;
  if (reply.status == 401)
    throw Error({place, "the server wants Kerberos, and got no ticket that it takes",
                 "get one with kinit"});
  const std::string exception = ExceptionOf(reply);
  if (exception == "AccessControlException") {
    throw Error({place, FirstLineOfRefusal(reply),
                 "ask for that permission, or name another user in HADOOP_USER_NAME"});
  }
  // HttpFS answers 500 to every IOException, these lasting ones too.
  const bool is_lasting = exception == "FileAlreadyExistsException" ||
                          exception == "ParentNotDirectoryException" ||
                          exception.ends_with("QuotaExceededException");
  // A DataNode that is away shows as a bare IOException.
  if ((reply.status >= 500 && !is_lasting) || exception == "IOException" ||
      exception == "SafeModeException" || exception == "ConnectException") {
    throw TransientError({place, FirstLineOfRefusal(reply), "check HDFS"});
  }
  throw Error({place, FirstLineOfRefusal(reply)});
}

nlohmann::json FieldOf(const HttpReply& reply, const char* field, const std::string& place) {
  CheckReply(reply, place);
  nlohmann::json body = nlohmann::json::parse(reply.body, nullptr, false);
  if (body.contains(field)) return std::move(body[field]);
  throw Error({place, "the server does not answer as WebHDFS",
               "give the NameNode's HTTP port, such as 9870, or 50070 on Hadoop 2"});
}

}  // namespace forage::remote
