#include "warehouse/fs/fs_shell.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/cancellation.h"
#include "base/hadoop_properties.h"
#include "base/old_cluster.h"
#include "base/text.h"
#include "storage/remote/s3/store_properties.h"
#include "warehouse/fs/fs_call.h"

namespace forage {
namespace {

// A verb that copies reads whole files, and so does that under a snapshot.
enum class FsEffect { kReads, kWrites, kCopies, kCopiesOut };

struct FsVerb {
  std::string_view name;
  FsEffect effect;
  // One written -t=N takes a value, which only tunes Hadoop.
  std::string_view flags;
  // Also the rule for their number: brackets mark an optional one, and dots any more.
  std::string_view operands;
  void (*run)(FsCall&);
  std::string_view implied_flag;
};

using enum FsEffect;

// -l and -d ask for less care than is taken anyway, and -x skips snapshots.
constexpr auto kFsVerbs = std::to_array<FsVerb>({
    {"-appendToFile", kWrites, "", "LOCAL... PATH", FsAppend},
    {"-cat", kCopiesOut, "-ignoreCrc", "PATH...", FsCat},
    {"-chgrp", kWrites, "-R", "GROUP PATH...", FsChangeGroup},
    {"-chmod", kWrites, "-R", "MODE PATH...", FsChangeMode},
    {"-chown", kWrites, "-R", "OWNER PATH...", FsChangeOwner},
    {"-copyFromLocal", kWrites, "-f -p -l -d -t=N -q=N", "LOCAL... [PATH]", FsPut},
    {"-copyToLocal", kCopiesOut, "-f -p -ignoreCrc -t=N -q=N", "PATH... [LOCAL]", FsGet},
    {"-count", kReads, "-q -h -v -x", "PATH...", FsCount},
    {"-cp", kCopies, "-f -p -d -t=N -q=N", "PATH... PATH", FsCopy},
    {"-df", kReads, "-h", "[PATH...]", FsDiskFree},
    {"-du", kReads, "-s -h -v -x", "[PATH...]", FsDiskUsage},
    {"-dus", kReads, "-h", "[PATH...]", FsDiskUsage, "-s"},
    {"-expunge", kWrites, "-immediate", "", FsExpunge},
    {"-find", kReads, "", "PATH... [EXPRESSION]", FsFind},
    {"-get", kCopiesOut, "-f -p -ignoreCrc -t=N -q=N", "PATH... [LOCAL]", FsGet},
    {"-getmerge", kCopiesOut, "-nl -skip-empty-file", "PATH... LOCAL", FsGetMerge},
    {"-head", kReads, "", "PATH", FsHead},
    {"-ls", kReads, "-C -d -h -q -R -t -S -r", "[PATH...]", FsList},
    {"-lsr", kReads, "-h", "[PATH...]", FsList, "-R"},
    {"-mkdir", kWrites, "-p", "PATH...", FsMakeFolder},
    {"-moveFromLocal", kWrites, "", "LOCAL... PATH", FsMoveFromLocal},
    {"-mv", kWrites, "", "PATH... PATH", FsMove},
    {"-put", kWrites, "-f -p -l -d -t=N -q=N", "LOCAL... [PATH]", FsPut},
    {"-rm", kWrites, "-f -r -R -skipTrash -safely", "PATH...", FsRemove},
    {"-rmdir", kWrites, "--ignore-fail-on-non-empty", "PATH...", FsRemoveFolder},
    {"-rmr", kWrites, "-f -skipTrash", "PATH...", FsRemove, "-r"},
    {"-setrep", kWrites, "-R -w", "COPIES PATH...", FsSetReplication},
    {"-stat", kReads, "", "[FORMAT] PATH...", FsStat},
    {"-tail", kReads, "-f", "PATH", FsTail},
    {"-test", kReads, "-d -e -f -s -z -r -w", "PATH", FsTest},
    {"-text", kCopiesOut, "-ignoreCrc", "PATH...", FsText},
    {"-touch", kWrites, "-m -c", "PATH...", FsTouch},
    {"-touchz", kWrites, "", "PATH...", FsTouch, "-z"},
});

constexpr auto kUnsupportedFsVerbs = std::to_array<std::string_view>(
    {"-checksum", "-concat", "-createSnapshot", "-deleteSnapshot", "-getfacl", "-getfattr",
     "-moveToLocal", "-renameSnapshot", "-setfacl", "-setfattr", "-truncate"});

std::string UsageOf(const FsVerb& verb) {
  const std::string flags = ReplaceAll(ReplaceAll(verb.flags, " ", "] ["), "=", " ");
  return std::string(Trim(
      fmt::format("{} {}{}", verb.name, flags.empty() ? "" : "[" + flags + "] ", verb.operands)));
}

const FsVerb& FindFsVerb(std::string_view name) {
  const auto verb = std::ranges::find(kFsVerbs, name, &FsVerb::name);
  if (verb != kFsVerbs.end()) return *verb;
  if (std::ranges::find(kUnsupportedFsVerbs, name) != kUnsupportedFsVerbs.end()) {
    throw UsageError(
        {.cause = fmt::format("fs {} is not supported", name), .fix = "see 'forage fs -help'"});
  }
  std::vector<std::string> names;
  names.reserve(kFsVerbs.size());
  for (const FsVerb& known : kFsVerbs) names.emplace_back(known.name);
  throw UsageError({.cause = "fs has no verb " + Quoted(name),
                    .fix = NearNameHint(name, names, "see 'forage fs -help'")});
}

void CheckIsOwnFileSystem(const std::string& url) {
  if (url.starts_with("hdfs:") && Path::Parse(url).IsRoot()) return;
  throw UsageError(
      {.cause = "the default file system cannot be changed to " + Quoted(url),
       .fix = "write file:// before a path on this machine, or set FORAGE_FILESYSTEM"});
}

// These only tune a cluster, unless they choose one.
void CheckGenericOption(std::string_view option, const std::string& value) {
  if (option == "-fs") CheckIsOwnFileSystem(value);
  if (option == "-D" && value.starts_with("fs.default")) {
    CheckIsOwnFileSystem(value.substr(value.find('=') + 1));
  }
  if (const std::size_t equals = value.find('='); option == "-D" && equals != std::string::npos)
    remote::CheckScriptKeepsStoreGuards(value.substr(0, equals), value.substr(equals + 1));
  if (option == "-conf") {
    for (const auto& [name, given] : ReadHadoopProperties(value))
      remote::CheckScriptKeepsStoreGuards(name, given);
  }
  if (option == "-conf" && ConfiguresAnotherWarehouse(value)) {
    throw UsageError({.place = "-conf " + value,
                      .cause = "it names another file system than forage's",
                      .fix = "leave it out, or call Hadoop's own program"});
  }
}

void TakeArguments(const FsVerb& verb, std::span<const std::string> words, FsCall& call) {
  const auto wrong = [&](std::string cause) {
    return UsageError({std::string(verb.name), std::move(cause), "usage: " + UsageOf(verb)});
  };
  const std::vector<std::string> flags = Split(verb.flags, ' ');
  while (!words.empty() && words[0].size() > 1 && words[0].starts_with('-')) {
    const std::string& flag = words[0];
    words = words.subspan(1);
    if (flag == "--") break;
    if (!words.empty() && std::ranges::find(flags, flag + "=N") != flags.end()) {
      words = words.subspan(1);
    } else if (std::ranges::find(flags, flag) == flags.end()) {
      throw wrong("there is no flag " + Quoted(flag));
    }
    call.flags.insert(flag);
  }
  if (!verb.implied_flag.empty()) call.flags.emplace(verb.implied_flag);
  const auto most = verb.operands.empty() ? 0 : std::ranges::count(verb.operands, ' ') + 1;
  if (std::ssize(words) < most - std::ranges::count(verb.operands, '['))
    throw wrong("a path is missing");
  if (std::ssize(words) > most && verb.operands.find("...") == std::string_view::npos) {
    throw wrong("there are too many paths");
  }
  call.operands.assign(words.begin(), words.end());
}

// One small file is read at one go, and an open file on this machine stays as it is.
bool NeedsSnapshot(FileSystem& files, const std::vector<Path>& sources) {
  constexpr std::int64_t kOneRequestBytes = 256 << 10;
  const std::optional<FileInfo> only = sources.size() == 1 ? files.Stat(sources[0]) : std::nullopt;
  return !only || only->is_folder ||
         (!files.IsOnMachine(only->path) && only->size_bytes > kOneRequestBytes);
}

std::unique_ptr<ReadSnapshot> SnapshotOfSources(const FsVerb& verb, const FsCall& call) {
  if (verb.effect != kCopies && verb.effect != kCopiesOut) return nullptr;
  const bool has_target = !verb.operands.ends_with("...") && call.operands.size() > 1;
  try {
    std::vector<Path> sources;
    for (std::size_t i = 0; i + (has_target ? 1 : 0) < call.operands.size(); ++i)
      sources.push_back(call.Name(call.operands[i]).info.path);
    if (!NeedsSnapshot(call.files, sources)) return nullptr;
    return std::make_unique<ReadSnapshot>(call.store, std::vector<Resource>(), sources);
  } catch (const Error&) {
    // The verb reports a bad path itself. A user who may take no locks reads as Hadoop would.
    ThrowIfCancelled();
    return nullptr;
  }
}

}  // namespace

std::span<const std::string> SkipGenericOptions(std::span<const std::string> words) {
  constexpr auto kOptions = std::to_array<std::string_view>(
      {"-D", "-archives", "-conf", "-files", "-fs", "-jt", "-libjars"});
  while (!words.empty()) {
    std::string_view option = words[0];
    if (option.starts_with("--")) option.remove_prefix(1);
    if (words.size() > 1 && std::ranges::find(kOptions, option) != kOptions.end()) {
      CheckGenericOption(option, words[1]);
      words = words.subspan(2);
    } else if (option.starts_with("-D")) {
      CheckGenericOption("-D", std::string(option.substr(2)));
      words = words.subspan(1);
    } else {
      break;
    }
  }
  return words;
}

int RunFsCommand(const Store& store, const std::vector<std::string>& arguments,
                 const FsOutput& output) {
  const std::span<const std::string> words = SkipGenericOptions(arguments);
  if (words.empty()) {
    throw UsageError({.cause = "fs needs a verb, such as -ls", .fix = "see 'forage fs -help'"});
  }
  if (words[0] == "-help" || words[0] == "-usage" || words[0] == "--help" || words[0] == "-h") {
    output.result(words.size() == 1
                      ? FsUsage()
                      : UsageOf(FindFsVerb((words[1].starts_with('-') ? "" : "-") + words[1])) +
                            '\n');
    return 0;
  }
  const FsVerb& verb = FindFsVerb(words[0]);
  const auto call_on = [&](FileSystem& files) {
    FsCall call(store, files, output, std::string(verb.name.substr(1)));
    TakeArguments(verb, words.subspan(1), call);
    return call;
  };
  const FsCall checked = call_on(store.files);
  if (verb.effect == kWrites || verb.effect == kCopies) CheckMayWrite();
  const std::unique_ptr<ReadSnapshot> snapshot = SnapshotOfSources(verb, checked);
  FsCall call = call_on(snapshot ? snapshot->files() : store.files);
  verb.run(call);
  return call.exit_code;
}

std::string FsUsage() {
  std::string usage = "Usage: forage fs VERB ...\n\n";
  for (const FsVerb& verb : kFsVerbs) usage += fmt::format("  {}\n", UsageOf(verb));
  return usage +
         "\nA PATH is on forage's file system, unless it starts with file://. LOCAL is on this\n"
         "machine. Both may hold the wildcards * ? [a-c] and {a,b}.\n";
}

}  // namespace forage
