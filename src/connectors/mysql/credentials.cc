#include "connectors/mysql/credentials.h"

#include <fmt/format.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"
#include "base/text_file.h"

namespace forage::mysql {
namespace {

// A '#' outside quotes starts a comment.
std::string_view WithoutComment(std::string_view line) {
  char quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (quote != 0 && line[i] == '\\') {
      ++i;
    } else if (line[i] == '\'' || line[i] == '"') {
      quote = quote == 0 ? line[i] : quote == line[i] ? '\0' : quote;
    } else if (quote == 0 && line[i] == '#') {
      return line.substr(0, i);
    }
  }
  return line;
}

std::string OptionValue(std::string_view text) {
  if (text.size() >= 2 && (text[0] == '\'' || text[0] == '"') && text.back() == text[0]) {
    text = text.substr(1, text.size() - 2);
  }
  constexpr std::string_view kEscapes = "ntrbs\\\"'";
  constexpr std::string_view kMeanings = "\n\t\r\b \\\"'";
  std::string value;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_escape = text[i] == '\\' && i + 1 < text.size() &&
                           kEscapes.find(text[i + 1]) != std::string_view::npos;
    value += is_escape ? kMeanings[kEscapes.find(text[++i])] : text[i];
  }
  return value;
}

void ReadOptionsInto(const std::filesystem::path& file, int depth, ClientOptions& options);

void ReadIncluded(std::string_view line, int depth, ClientOptions& options) {
  const std::filesystem::path path = Trim(line.substr(std::min(line.find(' '), line.size())));
  std::set<std::filesystem::path> files = {path};
  if (line.starts_with("!includedir")) {
    files.clear();
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator(path, missing)) {
      if (entry.path().extension() == ".cnf") files.insert(entry.path());
    }
  }
  for (const auto& file : files) ReadOptionsInto(file, depth + 1, options);
}

void ReadOptionsInto(const std::filesystem::path& file, int depth, ClientOptions& options) {
  constexpr int kIncludeDepthMax = 10;
  if (depth > kIncludeDepthMax) throw Error({.place = file, .cause = "this file includes itself"});
  std::error_code unreachable;
  if (!std::filesystem::exists(file, unreachable)) return;
  std::string group;
  for (const std::string& raw_line : Split(ReadSmallTextFile(file), '\n')) {
    const std::string_view line = Trim(WithoutComment(raw_line));
    const std::size_t equals = line.find('=');
    if (line.starts_with("!include")) {
      ReadIncluded(line, depth, options);
    } else if (line.starts_with('[')) {
      group = ToLower(Trim(line.substr(1, line.find(']') - 1)));
    } else if (equals != std::string_view::npos &&
               (group == "client" || group == "mysql" || group == "forage")) {
      const std::string name = ReplaceAll(ToLower(Trim(line.substr(0, equals))), "_", "-");
      options[name.starts_with("loose-") ? name.substr(6) : name] =
          OptionValue(Trim(line.substr(equals + 1)));
    }
  }
}

}  // namespace

ClientOptions ReadOptionFile(const std::filesystem::path& file) {
  ClientOptions options;
  ReadOptionsInto(file, 0, options);
  return options;
}

ClientOptions UserDefaults() {
  const char* home = std::getenv("HOME");
  ClientOptions options;
  if (home != nullptr) options = ReadOptionFile(std::filesystem::path(home) / ".my.cnf");
  if (const char* password = std::getenv("MYSQL_PWD")) options["password"] = password;
  return options;
}

std::optional<Secret> AskPassword(const Address& address, std::string_view prompt) {
  termios usual = {};
  if (tcgetattr(STDIN_FILENO, &usual) != 0) return std::nullopt;
  termios silent = usual;
  silent.c_lflag = (silent.c_lflag & ~ECHO) | ECHONL;
  tcsetattr(STDIN_FILENO, TCSAFLUSH, &silent);
  fmt::print(stderr, "{}", prompt.empty() ? "Password for " + address.ToString() + ": " : prompt);
  // Signals go to another thread, so a plain read would not notice Ctrl-C.
  pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
  while (!IsCancelled() && poll(&input, 1, 100) == 0) {
  }
  std::array<char, 4096> line = {};
  const ssize_t size = IsCancelled() ? 0 : read(STDIN_FILENO, line.data(), line.size());
  tcsetattr(STDIN_FILENO, TCSANOW, &usual);
  ThrowIfCancelled();
  const std::string_view typed(line.data(), std::max<ssize_t>(size, 0));
  return Secret(std::string(typed.substr(0, typed.find('\n'))));
}

}  // namespace forage::mysql
