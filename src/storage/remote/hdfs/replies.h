#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "net/http_pool.h"

namespace forage::remote {

// The Java exception that a refusal names, and the first line of its message. Both may be empty.
std::string ExceptionOf(const HttpReply& reply);
std::string FirstLineOfRefusal(const HttpReply& reply);

// The path does not exist.
bool IsMissing(const HttpReply& reply);
// Another NameNode, or this one later, may take the request.
bool IsNotReady(const HttpReply& reply);
// HttpFS ends each JSON document with a line break, and a NameNode never does.
inline bool IsFromHttpFs(const HttpReply& reply) { return reply.body.ends_with("}\n"); }

// Throws unless the request succeeded.
void CheckReply(const HttpReply& reply, const std::string& place);
// Likewise, and returns that field of the reply.
nlohmann::json FieldOf(const HttpReply& reply, const char* field, const std::string& place);

}  // namespace forage::remote
