#include <algorithm>
#include <cctype>
#include <functional>
#include <utility>

#include "base/secret_mask.h"
#include "base/shell_words.h"
#include "base/text.h"

// The half of SecretMask that finds secrets by where they stand.
namespace forage {
namespace {

constexpr std::size_t kNowhere = std::string::npos;

bool IsNameByte(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' || byte == '-' ||
         byte == '.';
}

// Calls `hide` with each password of a URL, and puts its result there. A URL ends at one of `ends`.
std::string ReplaceUrlPasswords(std::string text, const char* ends,
                                const std::function<std::string(std::string_view)>& hide) {
  for (std::size_t at = 0; (at = text.find("://", at)) != kNowhere;) {
    const std::size_t colon = text.find_first_of(":/ \n", at += 3);
    if (colon == kNowhere || text[colon] != ':') continue;
    const std::string_view rest = std::string_view(text).substr(colon + 1);
    const std::size_t size = rest.rfind('@', rest.find_first_of(ends));
    if (size != kNowhere) text.replace(colon + 1, size, hide(rest.substr(0, size)));
  }
  return text;
}

// The password of user:password@host, in a URL whose scheme is mistyped or left out.
std::string_view PasswordWithoutScheme(std::string_view argument) {
  const std::size_t at = argument.rfind('@');
  const std::size_t colon = argument.find(':');
  const bool is_other = argument.find("://") != kNowhere || argument.find(' ') < colon;
  if (at == kNowhere || colon > at || is_other) return {};
  return argument.substr(colon + 1, at - colon - 1);
}

// What stands where the port should, in a URL that lacks its @.
std::string_view PasswordWithoutAtSign(std::string_view url) {
  const std::size_t scheme_end = url.find("://");
  if (scheme_end == kNowhere || url.find(' ') < scheme_end || url.find('@') != kNowhere) return {};
  const std::string_view authority =
      url.substr(scheme_end + 3, url.find_first_of("/,;? ", scheme_end + 3) - scheme_end - 3);
  const std::size_t colon = authority.find(':');
  const bool is_port = colon == kNowhere || authority.starts_with('[') ||
                       authority.find('$') != kNowhere || ParseInteger(authority.substr(colon + 1));
  return is_port ? std::string_view() : authority.substr(colon + 1);
}

// Any option of a web address may be a key, whatever its name.
std::string WithoutWebOptions(const std::string& argument) {
  if (!ToLower(argument).starts_with("http")) return argument;
  const std::size_t query = argument.find('?');
  std::string result = argument.substr(0, query);
  const std::size_t host = std::min(result.find("://"), result.size()) + 3;
  const std::size_t user_end = result.find_first_of(":/@", host);
  if (user_end != kNowhere && result[user_end] == '@')
    result.replace(host, user_end - host, kStars);
  if (query == kNowhere) return result;
  std::vector<std::string> options = Split(argument.substr(query + 1), '&');
  for (std::string& option : options)
    option = option.substr(0, option.find('=') + 1).append(kStars);
  return result + '?' + Join(options, "&");
}

// Where a quoted value ends, given where it begins.
std::size_t ClosingQuote(const std::string& text, std::size_t at, char quote) {
  while (at < text.size() && text[at] != quote) at += text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size());
}

// Where the value of a URL's option ends. What follows an & and is no option is the rest of a
// password that was not encoded.
std::size_t OptionEnd(const std::string& text, std::size_t begin) {
  std::size_t end = text.find_first_of("&\n", begin);
  while (end < text.size() && text[end] == '&') {
    const std::size_t next = text.find_first_of("=&\n", end + 1);
    if (next != kNowhere && text[next] == '=') break;
    end = next;
  }
  return end;
}

bool IsHeaderName(const std::string& name) {
  return name.find('-') != kNowhere || EqualsIgnoreCase(name, "authorization") ||
         EqualsIgnoreCase(name, "cookie");
}

bool FollowsSet(std::string_view before) {
  before = Trim(before);
  return before.size() >= 3 && EqualsIgnoreCase(before.substr(before.size() - 3), "set");
}

// Whether the program takes a password as the word after this flag.
bool PrecedesPassword(const std::string& client, const std::string& flag) {
  return flag == "--password" || flag == "-password" ||
         (flag == "-p" && (client == "beeline" || client == "sshpass")) ||
         (flag == "-a" && client == "redis-cli");
}

}  // namespace

std::string WithoutUrlPasswords(std::string text) {
  return ReplaceUrlPasswords(std::move(text), " \n", [](auto) { return std::string(kStars); });
}

// Where a value has no quotes of its own, its end is in doubt: it may be the end of the word, of
// the quotes around the whole assignment, or of the line.
void SecretMask::AddUnquoted(const std::string& value) {
  Add(value);
  Add(value.substr(0, value.find_first_of("'\"")));
  const std::string word = value.substr(0, value.find_first_of(" \t"));
  if (word == "Bearer" || word == "Basic" || word == "Token") return;
  Add(word);
  Add(word.substr(0, word.find_last_not_of(";&|)`'\"") + 1));
}

std::string SecretMask::Hide(std::string_view text) { return HideByPlace(text, Doubt::kHides); }

std::string SecretMask::HideCredentials(std::string_view text) {
  return HideByPlace(text, Doubt::kShows);
}

std::string SecretMask::HideByPlace(std::string_view text, Doubt doubt) {
  // Where the text is one URL, its password may hold blanks.
  const char* ends = text.find("://") < text.find_first_of(" \n") ? "" : " \n";
  std::vector<std::string> lines = Split(text, '\n');
  for (std::string& line : lines) {
    // Beeline's "!connect URL USER PASSWORD".
    const std::size_t connect = line.find("!connect ");
    const std::size_t url_end = line.find(' ', line.find("://", connect));
    if (url_end != kNowhere) line.replace(url_end + 1, kNowhere, kStars);
  }
  std::string hidden =
      HideCipherKeys(HideAfterWords(HideAssignments(Join(lines, "\n"), doubt), doubt));
  return ReplaceUrlPasswords(std::move(hidden), ends, [&](std::string_view password) {
    Add(password);
    return std::string(kStars);
  });
}

// name=value, 'name' = 'value' and "name": "value".
std::string SecretMask::HideAssignments(std::string text, Doubt doubt) {
  for (std::size_t sign = 0; (sign = text.find_first_of("=:", sign + 1)) != kNowhere;) {
    const std::size_t name_end = text.find_last_not_of(" '\"`", sign - 1) + 1;
    std::size_t name_begin = name_end;
    while (name_begin > 0 && IsNameByte(text[name_begin - 1])) --name_begin;
    const std::string name = text.substr(name_begin, name_end - name_begin);
    const char before = name_begin > 0 ? text[name_begin - 1] : ' ';
    std::size_t begin = text.find_first_not_of(' ', sign + 1);
    if (begin == kNowhere || before == '/') continue;
    const char quote = text[begin] == '\'' || text[begin] == '"' ? text[begin++] : '\0';
    const bool is_option = before == '?' || before == '&';
    const bool is_spaced = name_end < sign;
    const bool is_set = before == ':' || FollowsSet(std::string_view(text).substr(0, name_begin));
    const bool is_plain = text[sign] == '=' ? quote != '\0' || !is_spaced || is_set
                                            : (quote != '\0' && is_spaced) || IsHeaderName(name);
    const bool compares_key = is_spaced && ToLower(name).ends_with("_key");
    const bool is_secret = (is_plain && NamesCredential(name)) || (is_option && name == "key") ||
                           (text[sign] == '=' && shell_variables_.contains(name)) ||
                           (doubt == Doubt::kHides && !compares_key && NamesSecret(name));
    if (!is_secret) continue;
    const bool ends_at_blank = doubt == Doubt::kShows && text[sign] == '=' && !is_set;
    const std::size_t end = quote != '\0' ? ClosingQuote(text, begin, quote)
                            : is_option
                                ? OptionEnd(text, begin)
                                : text.find_first_of(ends_at_blank ? "; \t\n" : ";\n", begin);
    const std::string value = text.substr(begin, end - begin);
    quote != '\0' ? Add(value) : AddUnquoted(value);
    text.replace(begin, end - begin, kStars);
  }
  return text;
}

// In a script: --password VALUE, beeline's -p VALUE, mysql's -pVALUE, curl's -u USER:VALUE and
// IDENTIFIED BY 'VALUE'.
std::string SecretMask::HideAfterWords(std::string text, Doubt doubt) {
  constexpr const char* kBlanks = " \t\n";
  std::string client;
  std::string previous;
  bool follows_flag = false;
  for (std::size_t at = 0; (at = text.find_first_not_of(kBlanks, at)) != kNowhere;) {
    const std::string word = ToLower(text.substr(at, text.find_first_of(kBlanks, at) - at));
    const bool is_attached = client == "mysql" && word.size() > 2 && text.compare(at, 2, "-p") == 0;
    const bool is_account = client == "curl" && (previous == "-u" || previous == "--user") &&
                            word.find(':') != kNowhere;
    if (word == "\\") {
      ++at;
      continue;
    }
    if (is_attached || is_account || std::exchange(follows_flag, false)) {
      if (is_attached) at += 2;
      const char quote = text[at] == '\'' || text[at] == '"' ? text[at++] : '\0';
      if (is_account) at = text.find(':', at) + 1;
      const std::size_t end =
          quote != '\0' ? text.find(quote, at) : text.find_first_of(kBlanks, at);
      const std::string value = text.substr(at, end - at);
      quote != '\0' ? Add(value) : AddUnquoted(value);
      text.replace(at, end - at, kStars);
      at += kStars.size();
      previous.clear();
    } else {
      for (const char* name : {"mysql", "beeline", "curl", "sshpass", "redis-cli", "mkdir"}) {
        if (word.find(name) != kNowhere && word.find("://") == kNowhere) client = name;
      }
      const bool may_be_flag = doubt == Doubt::kHides && word.starts_with("--") &&
                               word.find('=') == kNowhere && NamesSecret(word);
      follows_flag =
          may_be_flag || PrecedesPassword(client, word) ||
          (word == "by" && (previous == "identified" || previous.ends_with("_password")));
      previous = word;
      at += word.size();
    }
    // The next command's -p means something else.
    if (word == "|" || word == "&&" || word == "||" || text[at] == '\n') client.clear();
  }
  return text;
}

// The key of aes_encrypt(value, 'key') and aes_decrypt(value, 'key').
std::string SecretMask::HideCipherKeys(std::string text) {
  for (const std::string_view call : {"aes_encrypt(", "aes_decrypt("}) {
    for (std::size_t start = 0; (start = ToLower(text).find(call, start)) != kNowhere;) {
      start += call.size();
      bool is_in_key = false;
      for (std::size_t at = start, depth = 1; at < text.size() && depth > 0; ++at) {
        if (text[at] == '(') ++depth;
        if (text[at] == ')') --depth;
        if (text[at] == ',' && depth == 1) is_in_key = true;
        if (text[at] != '\'' && text[at] != '"') continue;
        const std::size_t size = ClosingQuote(text, at + 1, text[at]) - at - 1;
        if (is_in_key) {
          Add(text.substr(at + 1, size));
          text.replace(at + 1, size, kStars);
        }
        at += (is_in_key ? kStars.size() : size) + 1;
      }
    }
  }
  return text;
}

std::string SecretMask::HideFlagValue(std::string_view flag, const std::string& value,
                                      const OptionSpec* declared) {
  if (NamesSecret(flag)) {
    Add(value);
    return std::string(kStars);
  }
  if (declared != nullptr && declared->is_secret_name != nullptr) {
    const std::string name = value.substr(0, value.find('=') + 1);
    if (!name.empty() && !declared->is_secret_name(name)) return value;
    Add(value.substr(name.size()));
    return name + std::string(kStars);
  }
  std::string hidden = Hide(value);
  if (const std::string password(PasswordWithoutAtSign(hidden)); !password.empty()) {
    Add(password);
    hidden = ReplaceAll(hidden, password, kStars);
  }
  if (const std::string password(PasswordWithoutScheme(hidden)); !password.empty()) {
    Add(password);
    hidden.replace(hidden.find(':') + 1, password.size(), kStars);
  }
  if (declared == nullptr || declared->secrecy == Secrecy::kNone) return WithoutWebOptions(hidden);
  if (declared->secrecy == Secrecy::kWhole) return std::string(kStars);
  return hidden.substr(0, hidden.find_first_of(":=") + 1).append(kStars);
}

std::string SecretMask::HideArguments(const std::vector<std::string>& arguments,
                                      const std::vector<OptionSpec>& options) {
  const auto find = [&](const std::string& flag) -> const OptionSpec* {
    const auto found = std::ranges::find_if(options, [&](const OptionSpec& spec) {
      return flag == "--" + spec.name ||
             (spec.letter != 0 && flag == std::string{'-', spec.letter});
    });
    return found == options.end() ? nullptr : &*found;
  };
  const auto hide = [&](const std::string& flag, const std::string& value) {
    return HideFlagValue(flag, value, find(flag));
  };
  // For the file commands, -p keeps attributes or makes parents.
  const bool has_password_letter = !arguments.empty() && arguments[0] != "fs" &&
                                   arguments[0] != "hadoop" && arguments[0] != "hdfs";
  std::vector<std::string> words;
  std::string flag;
  for (const std::string& argument : arguments) {
    const std::size_t equals = argument.find('=');
    const bool is_flag = argument.starts_with('-') && !NamesSecret(flag);
    std::string word = argument;
    if (!is_flag) {
      word = hide(flag, argument);
    } else if (has_password_letter && argument.starts_with("-p") && argument.size() > 2 &&
               argument != "-password") {
      word = "-p" + hide("--password", argument.substr(2));
    } else if (argument.size() > 2 && find(argument.substr(0, 2)) != nullptr) {
      word = argument.substr(0, 2) + hide(argument.substr(0, 2), argument.substr(2));
    } else if (equals != kNowhere) {
      word = argument.substr(0, equals + 1) +
             hide(argument.substr(0, equals), argument.substr(equals + 1));
    } else {
      word = Hide(argument);
    }
    flag = is_flag && equals == kNowhere && word == argument ? argument : "";
    if (has_password_letter && flag == "-p") flag = "--password";
    words.push_back(ShellQuoted(word));
  }
  return Join(words, " ");
}

}  // namespace forage
