#include "storage/remote/s3/store_properties.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/site_settings.h"
#include "base/text.h"

namespace forage::remote {
namespace {

struct UnsupportedProperty {
  std::string_view names;
  std::string_view feature;
  std::string_view harmless_values = "false";  // Joined by "|".
};

constexpr auto kUnsupportedProperties = std::to_array<UnsupportedProperty>({
    {"accesspoint.arn|accesspoint.required", "an access point"},
    {"s3accessgrants.enabled", "S3 Access Grants"},
    {"delegation.token.binding", "a delegation token"},
    {"security.credential.provider.path", "a Java key store"},
    {"client.s3.custom.headers", "a header of your own"},
    {"object.content.encoding", "a content encoding"},
    {"proxy.domain|proxy.workstation", "a proxy's NTLM log-in"},
    {"http.signer.enabled", "a Java class that signs requests"},
    // S3SignerType asks for version 2, which is weaker than the version 4 that forage signs with.
    {"signing-algorithm|s3.signing-algorithm", "this way to sign requests",
     "AWS4SignerType|AWSS3V4SignerType|S3SignerType"},
    {"s3.client.factory.impl|client.factory.impl", "a Java class that makes the client",
     "org.apache.hadoop.fs.s3a.DefaultS3ClientFactory|"
     "org.apache.hadoop.fs.obs.DefaultOBSClientFactory"},
});

constexpr const char* kLeaveItOut =
    "if this bucket does not need it, point HADOOP_CONF_DIR at site files without it";

bool IsAmong(std::string_view word, std::string_view words) {
  return std::ranges::any_of(Split(words, '|'), [&](const std::string& candidate) {
    return EqualsIgnoreCase(candidate, word);
  });
}

// A property of the bucket "a.b" looks like one of the bucket "a" whose name starts with "b.".
bool EndsWithAny(const std::string& name, std::string_view endings) {
  return std::ranges::any_of(Split(endings, '|'), [&](const std::string& ending) {
    return ('.' + name).ends_with('.' + ending);
  });
}

bool ConcernsEncryption(std::string_view name) {
  return ToLower(name).find("encrypt") != std::string::npos || name.starts_with("cse.");
}

// EMRFS and the old S3N have properties of their own for the same buckets.
bool AsksOtherS3ClientToEncrypt(const std::string& name, const std::string& value) {
  return name == "fs.s3n.server-side-encryption-algorithm" ||
         (IsAmong(name, "fs.s3.enableServerSideEncryption|fs.s3.cse.enabled") &&
          EqualsIgnoreCase(value, "true"));
}

}  // namespace

Error StoreProperty::Refusal(std::string cause, std::string fix) const {
  return Error({name, std::move(cause), std::move(fix)});
}

std::map<std::string, std::string> NamedValues(const StoreProperty& property) {
  std::map<std::string, std::string> values;
  for (const std::string& entry : Split(property.value, ',')) {
    if (Trim(entry).empty()) continue;
    const std::vector<std::string> sides = Split(entry, '=');
    if (sides.size() != 2 || Trim(sides[0]).empty() || Trim(sides[1]).empty())
      throw property.Refusal("an entry is not NAME=VALUE", "write it like a=1, b=2");
    values[std::string(Trim(sides[0]))] = Trim(sides[1]);
  }
  return values;
}

StoreProperties::StoreProperties(const ServerUrl& url, const Settings& settings)
    : settings_(settings),
      service_(*FindService(url.scheme)),
      bucket_(url.Bucket()),
      prefix_(fmt::format("fs.{}.", service_.scheme)),
      bucket_prefix_(fmt::format("{}bucket.{}.", prefix_, bucket_)) {
  RefuseUnsupported();
}

StoreProperty StoreProperties::Find(std::string_view names) const {
  if (names.empty()) return {};
  const std::vector<std::string> spellings = Split(names, '|');
  // S3A also takes a bucket's property with the whole general name after the bucket's.
  for (const std::string& prefix : {bucket_prefix_, bucket_prefix_ + prefix_, prefix_}) {
    for (const std::string& spelling : spellings) {
      StoreProperty found{prefix + spelling, HadoopProperty(settings_, prefix + spelling)};
      // A list may span lines, but a line break must never reach a request's header.
      std::ranges::replace_if(found.value, [](char c) { return c == '\r' || c == '\n'; }, ' ');
      if (found) return found;
    }
  }
  return {.name = prefix_ + spellings.front()};
}

bool StoreProperties::IsTrue(std::string_view names, bool otherwise) const {
  const StoreProperty property = Find(names);
  // Hadoop takes any other word for the default.
  return IsAmong(property.value, "true|false") ? EqualsIgnoreCase(property.value, "true")
                                               : otherwise;
}

StoreProperty StoreProperties::KeyStore() const {
  constexpr const char* kName = "hadoop.security.credential.provider.path";
  return {kName, HadoopProperty(settings_, kName)};
}

std::string StoreProperties::ShortName(std::string_view name) const {
  for (const std::string& prefix : {bucket_prefix_ + prefix_, bucket_prefix_}) {
    if (name.starts_with(prefix)) return std::string(name.substr(prefix.size()));
  }
  const bool is_general = name.starts_with(prefix_) && !name.starts_with(prefix_ + "bucket.");
  return is_general ? std::string(name.substr(prefix_.size())) : "";
}

void StoreProperties::RefuseUnsupported() const {
  for (const UnsupportedProperty& unsupported : kUnsupportedProperties) {
    for (const std::string& name : Split(unsupported.names, '|')) {
      const StoreProperty property = Find(name);
      if (property && !IsAmong(property.value, unsupported.harmless_values))
        throw property.Refusal(fmt::format("{} is not supported", unsupported.feature),
                               kLeaveItOut);
    }
  }
  // Vendors add ways to encrypt, so whatever speaks of one and is not understood is refused.
  const std::string understood =
      fmt::format("{}|{}|{}", service_.encryption, service_.encryption_key, "encryption.context");
  for (const auto& [name, value] : settings_.hadoop_properties) {
    if (value.empty() || EqualsIgnoreCase(value, "false")) continue;
    if (service_.IsAws() && AsksOtherS3ClientToEncrypt(name, value) && !Find(service_.encryption)) {
      throw Error({name, "forage follows S3A's encryption settings, and not this one",
                   "set fs.s3a.encryption.algorithm to the same kind of encryption"});
    }
    const std::string short_name = ShortName(name);
    // These only tune a client-side algorithm, which is refused where it is chosen.
    const bool only_tunes =
        short_name.starts_with("encryption.cse.") || short_name.starts_with("s3guard.");
    if (ConcernsEncryption(short_name) && !only_tunes && !EndsWithAny(short_name, understood))
      throw Error({name, "this encryption setting is not supported", kLeaveItOut});
  }
}

void CheckScriptKeepsStoreGuards(std::string_view name, std::string_view value) {
  if (!name.starts_with("fs.") || Trim(value).empty()) return;
  static const Settings kSettings = LoadSettings();
  if (kSettings.filesystem.empty()) return;
  const ServerUrl url = ServerUrl::OfFileSystem(kSettings);
  if (!url.IsS3()) return;
  const StoreProperties site(url, kSettings);
  const std::string short_name = site.ShortName(name);
  if (!ConcernsEncryption(short_name) && short_name != "acl.default") return;
  std::string_view names = short_name;
  for (const std::string_view known : {site.service().encryption, site.service().encryption_key}) {
    if (IsAmong(short_name, known)) names = known;
  }
  const StoreProperty in_force = site.Find(names);
  if (in_force ? in_force.value == Trim(value) : EqualsIgnoreCase(Trim(value), "false")) return;
  throw Error({std::string(name), "a script cannot change how objects are encrypted or shared",
               "set it in core-site.xml, in the folder that HADOOP_CONF_DIR names"});
}

}  // namespace forage::remote
