#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/options.h"

namespace forage {

inline constexpr std::string_view kStars = "***";
// Masking anything shorter would leave no text to read, and show the secret by the gaps.
inline constexpr std::size_t kSecretMinBytes = 3;

// True for a name that may be a secret's, such as password, MY_KEY or MYSQL_PWD, but not for
// password-file.
bool NamesSecret(std::string_view name);
// True only where there is little doubt: for api_key, but not for join_key. Use it where a mistake
// would refuse a statement or change a result.
bool NamesCredential(std::string_view name);
// The same for Kafka's client properties, which hold keys and whole log-ins under other names.
bool IsSecretClientProperty(std::string_view name);

// The text with *** for the password of each scheme://user:password@ in it.
std::string WithoutUrlPasswords(std::string text);

// Learns secrets from where they stand, and then keeps them out of any text.
class SecretMask {
 public:
  void Add(std::string_view secret);
  // Adds the value if the name is that of a secret, and else the password of any URL in it.
  void AddVariable(std::string_view name, std::string_view value);
  void AddEnvironment();
  // Adds the secrets in a script's text. A variable that it uses as one counts as named like one.
  void AddShellScript(std::string_view script);

  // These put *** for what is a secret by its place, as in a URL, after password= or after a flag
  // for one, and add it. The arguments start with the command's name, and come back as one line.
  std::string Hide(std::string_view text);
  // The declared `options` say what else of their values is secret.
  std::string HideArguments(const std::vector<std::string>& arguments,
                            const std::vector<OptionSpec>& options = {});
  // As Hide(), but only where there is little doubt, so that prose and SQL stay readable.
  std::string HideCredentials(std::string_view text);

  // These put *** for each secret that was added, also where it is escaped or in Base64, and for
  // the passwords of URLs.
  std::string Masked(std::string text) const;
  Error Masked(const Error& error) const;
  // Also hides what Hide() would in the line of a script that an error's message quotes.
  std::string MaskedMessage(const std::string& message) const;

 private:
  enum class Doubt { kHides, kShows };

  struct LongerFirst {
    bool operator()(const std::string& left, const std::string& right) const {
      return left.size() == right.size() ? left < right : left.size() > right.size();
    }
  };

  void AddUnquoted(const std::string& value);
  std::string HideByPlace(std::string_view text, Doubt doubt);
  std::string HideAssignments(std::string text, Doubt doubt);
  std::string HideAfterWords(std::string text, Doubt doubt);
  std::string HideCipherKeys(std::string text);
  std::string HideFlagValue(std::string_view flag, const std::string& value,
                            const OptionSpec* declared);

  std::set<std::string, LongerFirst> secrets_;
  std::set<std::string> base64_parts_;
  std::set<std::string>
      shell_variables_;  // Those that a script uses as a secret, whatever the name.
};

}  // namespace forage
