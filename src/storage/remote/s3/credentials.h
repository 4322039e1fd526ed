#pragma once

#include <functional>
#include <string>

#include "net/http_client.h"
#include "storage/remote/s3/store_properties.h"

namespace forage::remote {

struct Credentials {
  std::string access_key;  // Empty for requests that are not signed.
  std::string secret_key;
  std::string token;
  std::string origin;  // For messages: "the keys from ORIGIN".

  void Sign(HttpRequest& request, std::string_view region, std::string_view service) const;
};

// Each call gives keys and a token that belong together, also while they are being renewed.
// Safe from any thread.
using CredentialSource = std::function<Credentials()>;

// The first of the site files' credential providers that has keys. With none listed, these are the
// site files' keys, and then the service's usual places. A role is asked for through the proxy of
// `blank_request`.
CredentialSource FindCredentials(const StoreProperties& properties,
                                 const HttpRequest& blank_request);

// What to tell a user who has given no keys.
std::string MissingKeysFix(const StoreProperties& properties);

}  // namespace forage::remote
