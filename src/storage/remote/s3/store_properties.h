#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/settings.h"
#include "storage/remote/s3/service.h"
#include "storage/remote/server_url.h"

namespace forage::remote {

// A value, and where it was given.
struct StoreProperty {
  std::string name;
  std::string value;  // Empty if it is not set.

  explicit operator bool() const { return !value.empty(); }
  Error Refusal(std::string cause, std::string fix) const;
};

// A list such as "a=1, b=2".
std::map<std::string, std::string> NamedValues(const StoreProperty& property);

// The site files' properties as one bucket sees them: fs.s3a.bucket.NAME.x overrides fs.s3a.x.
// It must not outlive the settings.
class StoreProperties {
 public:
  // Refuses any property that guards the data or chooses an identity, and that forage cannot obey.
  StoreProperties(const ServerUrl& url, const Settings& settings);

  const Service& service() const { return service_; }
  const std::string& bucket() const { return bucket_; }

  // `names` lack the prefix and are joined by "|". The bucket's own value under any of them beats
  // a general one. A property that is not set comes back with its first name.
  StoreProperty Find(std::string_view names) const;
  bool IsTrue(std::string_view names, bool otherwise = false) const;

  // Hadoop's general key store, which may hold secrets that forage cannot read.
  StoreProperty KeyStore() const;

  // A property's name without the prefix and this bucket's name. Empty if it is for another
  // service or bucket.
  std::string ShortName(std::string_view name) const;

 private:
  void RefuseUnsupported() const;

  const Settings& settings_;
  const Service& service_;
  std::string bucket_;
  std::string prefix_;
  std::string bucket_prefix_;
};

// Refuses a script's own value (SET, -D) for the encryption or the ACL of forage's bucket, unless
// the site files say the same. The file system is set up from those alone.
void CheckScriptKeepsStoreGuards(std::string_view name, std::string_view value);

}  // namespace forage::remote
