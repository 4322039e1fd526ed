#include "storage/remote/s3/credentials.h"

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/auth/STSCredentialsProvider.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/environment.h"
#include "base/text.h"
#include "storage/remote/s3/assumed_role.h"

namespace forage::remote {
namespace {

enum class Provider : std::uint8_t {
  kSiteKeys,  // With the token, if there is one.
  kSiteKeysWithoutToken,
  kSiteKeysWithToken,
  kVariables,
  kAnonymous,
  kProfile,
  kWebIdentity,
  kContainer,
  kMachine,
  kContainerOrMachine,
  kAwsChain,
  kAssumedRole,
};

struct ProviderClass {
  std::string_view scheme;
  std::string_view name;  // Without its package, which differs between versions.
  Provider provider;
};

constexpr auto kProviderPackages = std::to_array<std::string_view>(
    {"org.apache.hadoop.fs.", "com.amazonaws.auth.", "software.amazon.awssdk.", "com.aliyun.oss.",
     "com.obs.services."});

constexpr auto kProviderClasses = std::to_array<ProviderClass>({
    {"s3a", "SimpleAWSCredentialsProvider", Provider::kSiteKeysWithoutToken},
    {"s3a", "BasicAWSCredentialsProvider", Provider::kSiteKeysWithoutToken},
    {"s3a", "TemporaryAWSCredentialsProvider", Provider::kSiteKeysWithToken},
    {"s3a", "EnvironmentVariableCredentialsProvider", Provider::kVariables},
    {"s3a", "AnonymousAWSCredentialsProvider", Provider::kAnonymous},
    {"s3a", "AnonymousAWSCredentials", Provider::kAnonymous},
    {"s3a", "AnonymousCredentialsProvider", Provider::kAnonymous},
    {"s3a", "ProfileCredentialsProvider", Provider::kProfile},
    {"s3a", "WebIdentityTokenCredentialsProvider", Provider::kWebIdentity},
    {"s3a", "WebIdentityTokenFileCredentialsProvider", Provider::kWebIdentity},
    {"s3a", "ContainerCredentialsProvider", Provider::kContainer},
    {"s3a", "InstanceProfileCredentialsProvider", Provider::kMachine},
    {"s3a", "SharedInstanceProfileCredentialsProvider", Provider::kMachine},
    {"s3a", "IAMInstanceCredentialsProvider", Provider::kContainerOrMachine},
    {"s3a", "EC2ContainerCredentialsProviderWrapper", Provider::kContainerOrMachine},
    {"s3a", "DefaultAWSCredentialsProviderChain", Provider::kAwsChain},
    {"s3a", "DefaultCredentialsProvider", Provider::kAwsChain},
    {"s3a", "AssumedRoleCredentialProvider", Provider::kAssumedRole},
    {"oss", "AliyunCredentialsProvider", Provider::kSiteKeys},
    {"oss", "EnvironmentVariableCredentialsProvider", Provider::kVariables},
    {"cosn", "SimpleCredentialsProvider", Provider::kSiteKeysWithoutToken},
    {"cosn", "SimpleCredentialProvider", Provider::kSiteKeysWithoutToken},
    {"cosn", "SessionTokenCredentialProvider", Provider::kSiteKeysWithToken},
    {"cosn", "EnvironmentVariableCredentialsProvider", Provider::kVariables},
    {"cosn", "EnvironmentVariableCredentialProvider", Provider::kVariables},
    {"obs", "EnvironmentVariableObsCredentialsProvider", Provider::kVariables},
});

std::optional<Provider> ProviderNamed(const Service& service, std::string_view java_class) {
  const auto is_its_package = [&](auto package) { return java_class.starts_with(package); };
  const auto* found = std::ranges::find_if(kProviderClasses, [&](const ProviderClass& known) {
    return known.scheme == service.scheme &&
           known.name == java_class.substr(java_class.rfind('.') + 1);
  });
  if (found == kProviderClasses.end() || std::ranges::none_of(kProviderPackages, is_its_package))
    return std::nullopt;
  return found->provider;
}

// The sources below are empty if they have no keys.
CredentialSource Unchanging(const Credentials& credentials) {
  if (credentials.access_key.empty() || credentials.secret_key.empty()) return {};
  return [credentials] { return credentials; };
}

CredentialSource FromSiteFiles(const StoreProperties& properties, Provider provider) {
  const StoreProperty access = properties.Find(properties.service().access_key);
  const StoreProperty secret = properties.Find(properties.service().secret_key);
  std::string token = properties.Find(properties.service().token).value;
  // To go on to the next provider would silently act as someone else.
  if (access && !secret)
    throw access.Refusal("the key has no secret", "set " + secret.name + " too");
  if (provider == Provider::kSiteKeysWithToken && token.empty()) return {};
  if (provider == Provider::kSiteKeysWithoutToken) token.clear();
  return Unchanging({access.value, secret.value, token, access.name});
}

CredentialSource FromVariables(const Service& service) {
  const auto value = [](std::string_view name) { return VariableOrEmpty(std::string(name)); };
  return Unchanging({value(service.access_key_variable), value(service.secret_key_variable),
                     value(service.token_variable), std::string(service.access_key_variable)});
}

// Constructed after the SDK's own statics, and so destroyed before them.
class AwsSdk {
 public:
  AwsSdk() { Aws::InitAPI(options_); }
  AwsSdk(const AwsSdk&) = delete;
  AwsSdk& operator=(const AwsSdk&) = delete;
  ~AwsSdk() { Aws::ShutdownAPI(options_); }

  static void Start() { static const AwsSdk kSdk; }

 private:
  Aws::SDKOptions options_;
};

template <typename SdkProvider, typename... Arguments>
CredentialSource FromSdk(const char* origin, const Arguments&... arguments) {
  AwsSdk::Start();
  const auto provider = std::make_shared<SdkProvider>(arguments...);
  if (provider->GetAWSCredentials().IsEmpty()) return {};
  return [provider, origin] {
    const Aws::Auth::AWSCredentials keys = provider->GetAWSCredentials();
    if (keys.IsEmpty())
      throw TransientError(
          {origin, "the keys were not renewed", "check that the role still holds"});
    return Credentials{keys.GetAWSAccessKeyId(), keys.GetAWSSecretKey(), keys.GetSessionToken(),
                       origin};
  };
}

CredentialSource FromContainer() {
  const std::string relative = VariableOrEmpty("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
  const std::string full = VariableOrEmpty("AWS_CONTAINER_CREDENTIALS_FULL_URI");
  if (relative.empty() && full.empty()) return {};
  return FromSdk<Aws::Auth::GeneralHTTPCredentialsProvider>(
      "the container's role", relative, full, VariableOrEmpty("AWS_CONTAINER_AUTHORIZATION_TOKEN"),
      VariableOrEmpty("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"));
}

CredentialSource FromMachine() {
  if (EqualsIgnoreCase(VariableOrEmpty("AWS_EC2_METADATA_DISABLED"), "true")) return {};
  return FromSdk<Aws::Auth::InstanceProfileCredentialsProvider>("the machine's role");
}

class ProviderList {
 public:
  ProviderList(const StoreProperties& properties, const HttpRequest& blank_request)
      : properties_(properties), blank_request_(blank_request) {}

  // Like Hadoop, this never gets to the providers after the first that has keys.
  CredentialSource FirstWithKeys(const StoreProperty& list, bool may_assume_role) const {
    for (const std::string& entry : Split(list.value, ',')) {
      if (Trim(entry).empty()) continue;
      const std::string java_class = Mapped(Trim(entry));
      const std::optional<Provider> provider = ProviderNamed(properties_.service(), java_class);
      if (!provider || (provider == Provider::kAssumedRole && !may_assume_role)) {
        throw list.Refusal(
            fmt::format("the credential provider {} is not supported", Printable(java_class)),
            "list one that forage knows before it, or leave this property out and " +
                MissingKeysFix(properties_));
      }
      if (CredentialSource source = Open(*provider)) return source;
    }
    throw list.Refusal("none of these credential providers has keys", MissingKeysFix(properties_));
  }

  CredentialSource Open(Provider provider) const {
    switch (provider) {
      case Provider::kSiteKeys:
      case Provider::kSiteKeysWithoutToken:
      case Provider::kSiteKeysWithToken:
        return FromSiteFiles(properties_, provider);
      case Provider::kVariables:
        return FromVariables(properties_.service());
      case Provider::kAnonymous:
        return [] { return Credentials(); };
      case Provider::kProfile:
        return FromSdk<Aws::Auth::ProfileConfigFileAWSCredentialsProvider>("the AWS profile");
      case Provider::kWebIdentity:
        return FromSdk<Aws::Auth::STSAssumeRoleWebIdentityCredentialsProvider>("the web identity");
      case Provider::kContainer:
        return FromContainer();
      case Provider::kMachine:
        return FromMachine();
      case Provider::kContainerOrMachine:
        if (CredentialSource source = FromContainer()) return source;
        return FromMachine();
      case Provider::kAwsChain:
        if (CredentialSource source = FromVariables(properties_.service())) return source;
        return FromSdk<Aws::Auth::DefaultAWSCredentialsProviderChain>("~/.aws or the role");
      case Provider::kAssumedRole:
        return AssumeRole(properties_, blank_request_, KeysThatAskForRole());
    }
    return {};
  }

 private:
  CredentialSource KeysThatAskForRole() const {
    StoreProperty list = properties_.Find("assumed.role.credentials.provider");
    if (!list) list.value = "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider";
    return FirstWithKeys(list, /*may_assume_role=*/false);
  }

  std::string Mapped(std::string_view java_class) const {
    const auto mapping = NamedValues(properties_.Find("aws.credentials.provider.mapping"));
    const auto found = mapping.find(std::string(java_class));
    return found == mapping.end() ? std::string(java_class) : found->second;
  }

  const StoreProperties& properties_;
  const HttpRequest& blank_request_;
};

}  // namespace

void Credentials::Sign(HttpRequest& request, std::string_view region,
                       std::string_view service) const {
  request.signing_scope = fmt::format("aws:amz:{}:{}", region, service);
  request.access_key = access_key;
  request.secret_key = secret_key;
  if (!token.empty()) request.headers.push_back("x-amz-security-token: " + token);
}

CredentialSource FindCredentials(const StoreProperties& properties,
                                 const HttpRequest& blank_request) {
  const Service& service = properties.service();
  const ProviderList providers(properties, blank_request);
  if (const StoreProperty list = properties.Find(service.providers))
    return providers.FirstWithKeys(list, /*may_assume_role=*/true);
  // AWS's keys are never shown to another cloud.
  for (const Provider provider :
       {Provider::kSiteKeys, service.IsAws() ? Provider::kAwsChain : Provider::kVariables}) {
    if (CredentialSource source = providers.Open(provider)) return source;
  }
  return providers.Open(Provider::kAnonymous);
}

std::string MissingKeysFix(const StoreProperties& properties) {
  const Service& service = properties.service();
  const StoreProperty key_store = properties.KeyStore();
  return fmt::format("set {} and {}, or {} and {}{}", service.access_key_variable,
                     service.secret_key_variable, properties.Find(service.access_key).name,
                     properties.Find(service.secret_key).name,
                     key_store ? "; forage cannot read the key store of " + key_store.name : "");
}

}  // namespace forage::remote
