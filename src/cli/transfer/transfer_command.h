#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/transfer/declared_flags.h"
#include "connectors/interface/output.h"
#include "transfer/follow.h"
#include "transfer/many_tables.h"

namespace forage {

// --tables and --exclude-tables.
const OptionGroup& DatabaseOptions();
TableChoice TableChoiceOf(const Options& options, const InputFacts& input);

// What import, export and copy share. They differ only in how they find their two ends.
class TransferCommand {
 public:
  struct Ends {
    std::unique_ptr<Input> input;
    std::unique_ptr<Output> output;
    Options read_options;  // Needed only for a stream.
  };

  struct Definition {
    Verb verb;
    std::string help;
    OptionGroups read_options;
    OptionGroups write_options;
    bool is_export = false;
    // Makes the ends with no I/O.
    Ends (*open)(const TransferCommand& command) = nullptr;
  };

  // Adds the command to the program. The caller adds the two arguments.
  static std::pair<CLI::App&, TransferCommand&> Add(CLI::App& app, Definition definition);

  TransferCommand(CLI::App& command, Definition definition);

  std::string source;
  std::string target;
  const DeclaredFlags& read_flags() const { return read_flags_; }
  const DeclaredFlags& write_flags() const { return write_flags_; }

 private:
  struct Job {
    Ends ends;
    TransferOptions options;
    TableChoice tables;
    std::optional<FollowPace> pace;
  };

  Job Check() const;
  void Run() const;

  const Definition definition_;
  const DeclaredFlags own_flags_;
  const DeclaredFlags read_flags_;
  const DeclaredFlags write_flags_;
};

}  // namespace forage
