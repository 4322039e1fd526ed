#include "compat/hadoop/beeline.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <sstream>
#include <utility>

#include "base/cancellation.h"
#include "base/site_engine.h"
#include "base/text.h"
#include "cli/sql/sql_output.h"
#include "cli/sql/sql_shell.h"
#include "compat/hadoop/beeline_printers.h"
#include "compat/hadoop/hive_url.h"
#include "hiveql/statements/script.h"

namespace forage {
namespace {

class BeelineOutput : public ConsoleOutput {
 public:
  // In any style but Hive's and the table, listings reach the printer as rows.
  explicit BeelineOutput(const BeelineOptions& options)
      : ConsoleOutput(OutputStyle::kCsv, options.is_silent), options_(options) {}

  // Copies results to a file from now on, or with no name stops doing so.
  void Record(const std::string& file) {
    record_name_ = file;
    record_ = file.empty() ? std::ofstream() : std::ofstream(file, std::ios::binary);
    CheckRecord();
  }

  void Text(std::string_view bytes) override {
    ConsoleOutput::Text(bytes);
    if (record_.is_open()) record_ << bytes << std::flush;
    CheckRecord();
  }

 private:
  std::unique_ptr<RowPrinter> NewPrinter(const Schema& /*schema*/,
                                         const std::vector<std::string>& headings,
                                         std::string_view /*hive_header*/) const override {
    return NewBeelinePrinter(options_, headings);
  }

  void CheckRecord() {
    if (record_) return;
    const int error_number = errno;
    record_ = {};
    throw SystemError(record_name_, "cannot write", error_number);
  }

  const BeelineOptions& options_;
  std::string record_name_;
  std::ofstream record_;
};

// SQL, and the line that follows it if that is one of Beeline's commands.
struct BeelinePiece {
  std::string sql;  // After as many empty lines as precede it in the script.
  std::string command;
  int command_line = 0;
};

// Beeline reads the answers to these two prompts from the script itself.
bool AsksForLogin(std::string_view command) {
  return command.starts_with("!connect") && std::ranges::count(command, ' ') == 1;
}

// Between statements, a line that starts with ! is a command, and one with # is a comment.
std::vector<BeelinePiece> SplitBeelineScript(std::string_view text, const std::string& name) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<BeelinePiece> pieces(1);
  std::size_t checked_bytes = 0;  // The piece's SQL holds whole statements up to here.
  int number = 0;
  int prompts = 0;
  for (const std::string& line : Split(ReplaceAll(text, "\r\n", "\n"), '\n')) {
    ++number;
    std::string& sql = pieces.back().sql;
    const std::string_view words = Trim(line);
    const bool is_answer = prompts > 0 && words.find_first_of(" ;") == std::string_view::npos &&
                           !words.starts_with('!');
    prompts = is_answer ? prompts - 1 : 0;
    if (is_answer) pieces[pieces.size() - 2].command.append(" ").append(words);
    const bool is_special = (words.starts_with('!') || words.starts_with('#')) &&
                            hiveql::SplitScript(sql.substr(checked_bytes), name).is_complete;
    if (is_special) checked_bytes = sql.size();
    if (!is_special || words.starts_with('#')) {
      sql.append(is_special || is_answer ? "" : line).append("\n");
      continue;
    }
    pieces.back().command = Trim(words.substr(0, words.find_last_not_of(';') + 1));
    pieces.back().command_line = number;
    prompts = AsksForLogin(words) ? 2 : 0;
    pieces.push_back({.sql = std::string(number, '\n')});
    checked_bytes = number;
  }
  return pieces;
}

class Beeline {
 public:
  explicit Beeline(const BeelineOptions& options)
      : options_(options), output_(options_), session_(warehouse_, output_) {
    if (options.goes_on_after_errors) Set("force", "true");
  }

  // A user or password in the URL comes first.
  void Connect(BeelineDestination target, const std::string& user, const std::string& password) {
    if (target.server && !user.empty()) target.server->parameters.emplace("user", user);
    if (target.server && !password.empty()) target.server->parameters.emplace("password", password);
    session_.ConnectTo(target.server ? &*target.server : nullptr);
    Start(target.arguments);
  }

  void Start(const SqlArguments& arguments) {
    ApplyArguments(arguments, session_);
    for (const std::string& file : arguments.init_files) RunFile(file);
  }

  int Run(const SqlArguments& arguments) {
    if (!arguments.texts.empty()) {
      for (const std::string& text : arguments.texts) RunText(text, "");
    } else if (arguments.file) {
      RunFile(*arguments.file);
    } else if (isatty(STDIN_FILENO) != 1) {
      RunText(ReadScriptFromInput(), "");
    } else {
      RunSqlShell(session_, warehouse_.settings().home / "sql_history",
                  [&](const std::string& text) { RunText(text, ""); });
      return 0;
    }
    return has_failed_ || session_.has_ignored_errors() ? 1 : 0;
  }

 private:
  static constexpr int kNestingMax = 32;

  void RunFile(const std::string& name, int depth = 0) {
    if (depth == kNestingMax) {
      throw Error({.cause = fmt::format("scripts nest more than {} deep", kNestingMax),
                   .fix = "check for one that runs itself"});
    }
    RunText(ReadScriptFile(FindScript(warehouse_, name)), name, depth + 1);
  }

  void RunText(std::string_view text, const std::string& name, int depth = 0) {
    for (const BeelinePiece& piece : SplitBeelineScript(text, name)) {
      session_.RunScript(piece.sql, name);
      if (piece.command.empty() || session_.has_ended()) return;
      try {
        RunCommand(piece.command, depth);
      } catch (const Error& error) {
        if (IsCancelled() || error.ExitCode() > 2 || depth > 1) throw;
        const Error placed = error.At(
            fmt::format("{}{}line {}", name, name.empty() ? "" : ", ", piece.command_line));
        // Going on after a refused !connect would run the rest on the wrong warehouse.
        if (!options_.goes_on_after_errors || is_connecting_) throw Error(placed);
        output_.Warn(placed.what());
        has_failed_ = true;
      }
    }
  }

  void RunCommand(std::string_view line, int depth) {
    const std::size_t blank = std::min(line.find_first_of(" \t"), line.size());
    const std::string command = ToLower(line.substr(1, blank - 1));
    const std::string rest(Trim(line.substr(blank)));
    std::string first;
    std::string second;
    std::string third;
    std::istringstream(rest) >> first >> second >> third;
    is_connecting_ = command == "connect" || command == "open";
    if (is_connecting_) {
      Connect(DestinationOfHiveUrl(first), second, third);
    } else if (command == "quit" || command == "q" || command == "exit") {
      session_.RunScript("QUIT");
    } else if (command == "set") {
      Set(first, second);
    } else if (command == "outputformat") {
      Set(command, first);
    } else if (command == "run") {
      RunFile(rest, depth);
    } else if (command == "record") {
      output_.Record(rest);
    } else if (command == "sh") {
      session_.RunScript('!' + ReplaceAll(rest, ";", "\\;"));
    } else if (command == "sql") {
      session_.RunScript(rest);
    } else if (command == "tables") {
      session_.RunScript("SHOW TABLES");
    } else if (command == "describe" || command == "columns") {
      session_.RunScript("DESCRIBE " + rest);
    } else if (!IsHarmless(command, first)) {
      throw Error({.cause = fmt::format("!{} is not supported", Printable(command)),
                   .fix = "use !connect, !set, !outputformat, !run, !record, !sh, !sql, !tables, "
                          "!describe or !quit"});
    }
  }

  // Each statement commits by itself, and there is no connection to look after.
  static bool IsHarmless(const std::string& command, const std::string& argument) {
    return command == "brief" || command == "close" || command == "closeall" ||
           command == "commit" || command == "reconnect" || command == "verbose" ||
           (command == "autocommit" && argument != "off");
  }

  void Set(const std::string& name, const std::string& value) {
    options_.Set(name, value);
    output_.SetSilent(options_.is_silent);
    if (!EqualsIgnoreCase(name, "force")) return;
    session_.Define("hive.cli.errors.ignore", options_.goes_on_after_errors ? "true" : "false");
  }

  BeelineOptions options_;
  BeelineOutput output_;
  Warehouse warehouse_{LoadSettings()};
  Session session_;
  bool is_connecting_ = false;
  bool has_failed_ = false;
};

// Without -u, the URL comes from a file of settings, and the command line's login replaces its own.
BeelineDestination FirstDestination(const HiveArguments& arguments) {
  if (arguments.url) return DestinationOfHiveUrl(*arguments.url);
  const Settings settings = LoadSettings();
  BeelineDestination target;
  if (!arguments.url_name.empty()) {
    target = DestinationOfHiveUrl(NamedBeelineUrl(settings, arguments.url_name));
  } else if (!settings.engine.empty()) {
    target.server = Hive2Url::Parse(settings.engine);
  }
  if (!target.server) return target;
  if (!arguments.user.empty()) target.server->parameters.erase("user");
  if (!arguments.password.Reveal().empty() || !arguments.password_file.empty())
    target.server->parameters.erase("password");
  return target;
}

}  // namespace

int RunAsBeeline(const HiveArguments& arguments) {
  const BeelineDestination target = FirstDestination(arguments);
  const bool reads_password = target.server && !arguments.password_file.empty();
  Beeline beeline(arguments.beeline);
  beeline.Connect(target, arguments.user,
                  reads_password ? std::string(Trim(ReadScriptFile(arguments.password_file)))
                                 : arguments.password.Reveal());
  beeline.Start(arguments.sql);
  return beeline.Run(arguments.sql);
}

}  // namespace forage
