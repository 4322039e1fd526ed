#include <fmt/format.h>

#include <algorithm>

#include "base/console.h"
#include "base/secret_mask.h"
#include "base/text.h"
#include "compat/sqoop/flags.h"
#include "compat/sqoop/import_source.h"
#include "compat/sqoop/saved.h"
#include "compat/sqoop/tools.h"
#include "connectors/interface/bookmark.h"

namespace forage::sqoop {
namespace {

// Among a saved job's properties: it was given a password, which was not recorded.
constexpr const char* kRequiresPassword = "db.require.password";

bool RecordsPasswords(const Arguments& job) {
  return EqualsIgnoreCase(SiteProperty(job, "sqoop.metastore.client.record.password").value_or(""),
                          "true");
}

bool HasPasswordInUrl(const Arguments& job) {
  return job.Has("connect") &&
         mysql::WithoutJdbcSecrets(job.Get("connect")) != job.Get("connect") &&
         ServerOf(job).address.password.has_value();
}

// The command after "--", with the job's own -D options.
Arguments CommandToSave(const Arguments& arguments) {
  if (arguments.extra.empty()) {
    throw UsageError({.cause = "the job has no command",
                      .fix = "write it after '-- ', as in: --create NAME -- import --connect ..."});
  }
  Arguments job = ParseCommand(arguments.extra);
  if (job.tool == "job")
    throw UsageError({.cause = "a job cannot run a job", .fix = "save its command"});
  job.properties.insert(arguments.properties.begin(), arguments.properties.end());
  return job;
}

Arguments SavedJob(const std::string& name) {
  const SavedArguments jobs = SavedArguments::Jobs();
  if (auto job = jobs.Find(name)) return *job;
  throw Error({.cause = "Cannot restore missing job " + Printable(name),
               .fix = NearNameHint(name, jobs.Names(),
                                   "create it with --create; Sqoop's own metastore is not read")});
}

// The saved command, with the flags that follow "--" in place of its own.
Arguments JobToRun(Context& context, const Arguments& arguments) {
  context.job = arguments.Get("exec");
  Arguments job = SavedJob(context.job);
  std::vector<std::string> words = arguments.extra;
  if (words.empty() || words[0] != job.tool) words.insert(words.begin(), job.tool);
  Arguments given = ParseCommand(words);
  const bool gives_password = given.Has("password") || given.Has("password-file") || given.Has("P");
  if (gives_password) {
    for (const char* flag : {"password", "password-file"}) job.flags.erase(flag);
  }
  const bool is_password_missing = job.properties.contains(kRequiresPassword) && !gives_password;
  context.restarts_job = given.Has("last-value");
  given.flags.merge(job.flags);
  given.properties.insert(arguments.properties.begin(), arguments.properties.end());
  given.properties.merge(job.properties);
  if (given.extra.empty()) given.extra = job.extra;
  context.lacks_password = is_password_missing && !HasPasswordInUrl(given);
  return given;
}

std::optional<std::string> LastValueOf(Warehouse& warehouse, const std::string& name) {
  const std::optional<Bookmark> bookmark =
      BookmarkIn(ReadCheckpoint(warehouse.files(), JobBookmarkFile(warehouse.store(), name)));
  return bookmark && !bookmark->value.empty() ? std::optional(bookmark->value) : std::nullopt;
}

// Holds the job's name, and removes its bookmark. `change` runs in between.
void ChangeJob(Warehouse& warehouse, const std::string& name, const std::function<void()>& change) {
  Transaction transaction(warehouse.store(), {"job " + name}, {.description = "forage sqoop job"});
  transaction.SkipTrash();
  transaction.Remove(JobBookmarkFile(warehouse.store(), name));
  change();
  transaction.Commit();
}

void CreateJob(Context& context, const Arguments& arguments) {
  const std::string name = arguments.Get("create");
  Arguments job = CommandToSave(arguments);
  if (job.Has("connect") && !RecordsPasswords(job)) {
    if (HasPasswordInUrl(job) && !job.Has("password-file"))
      job.properties[kRequiresPassword] = "true";
    job.flags["connect"] = mysql::WithoutJdbcSecrets(job.Get("connect"));
  }
  if (job.Has("password") || job.Has("P")) {
    if (RecordsPasswords(job)) {
      job.flags["password"] = SignIn(context, job).address.password->Reveal();
    } else {
      job.flags.erase("password");
      job.properties[kRequiresPassword] = "true";
    }
    job.flags.erase("P");
  }
  // A configuration file's passwords are of no use to the job.
  std::erase_if(job.properties, [](const auto& property) {
    const std::string key = ToLower(property.first);
    return key != kRequiresPassword &&
           (key.find("password") != std::string::npos || key.find("secret") != std::string::npos ||
            NamesCredential(key));
  });
  const SavedArguments jobs = SavedArguments::Jobs();
  // A job that was deleted while it ran may have left a bookmark.
  ChangeJob(context.warehouse(), name, [&] {
    if (!jobs.Find(name)) return;
    throw Error({.cause = fmt::format("Job {} already exists", Printable(name)),
                 .fix = "delete it first with --delete"});
  });
  jobs.Put(name, job);
}

void ShowJob(Warehouse& warehouse, const std::string& name) {
  Arguments job = SavedJob(name);
  if (const auto value = LastValueOf(warehouse, name))
    job.flags["last-value"] = JavaSpelling(*value);
  if (job.Has("password")) job.flags["password"] = "***";
  if (job.Has("connect")) job.flags["connect"] = mysql::WithoutJdbcSecrets(job.Get("connect"));
  if (job.Has("incremental"))
    job.flags["incremental"] =
        job.Get("incremental") == "append" ? "AppendRows" : "DateLastModified";
  std::string text =
      fmt::format("Job: {}\nTool: {}\nOptions:\n{:-<28}\n", Printable(name), job.tool, "");
  for (const auto& [flag, value] : job.flags) {
    const Flag* known = FindFlag(flag);
    text += fmt::format(
        "{} = {}\n", known == nullptr || known->property.empty() ? flag : known->property, value);
  }
  for (const auto& [property, value] : job.properties)
    text +=
        fmt::format("{} = {}\n", property,
                    property != kRequiresPassword && NamesCredential(property) ? kStars : value);
  PrintResult(text);
}

}  // namespace

void CheckJob(const Arguments& arguments) {
  const std::vector<std::string> verbs = {"create", "exec", "show", "delete", "list"};
  if (std::ranges::count_if(verbs, [&](const auto& verb) { return arguments.Has(verb); }) != 1) {
    throw UsageError({.cause = "job takes one of --create, --exec, --show, --delete and --list",
                      .fix = "see 'sqoop job --help'"});
  }
  if (!arguments.Has("create")) return;
  const Arguments job = CommandToSave(arguments);
  ToolNamed(job.tool).check(job);
}

void RunJob(Context& context, const Arguments& arguments) {
  const SavedArguments jobs = SavedArguments::Jobs();
  if (arguments.Has("create")) return CreateJob(context, arguments);
  if (arguments.Has("exec")) return RunTool(context, JobToRun(context, arguments));
  if (arguments.Has("show")) return ShowJob(context.warehouse(), arguments.Get("show"));
  if (arguments.Has("delete")) {
    const std::string name = arguments.Get("delete");
    // The job goes first: without its bookmark it would take every row again.
    return ChangeJob(context.warehouse(), name, [&] { jobs.Remove(name); });
  }
  std::string text = "Available jobs:\n";
  for (const std::string& name : jobs.Names()) text += "  " + name + '\n';
  PrintResult(text);
}

std::string ExplainJob(Context& context, const Arguments& arguments) {
  if (!arguments.Has("create") && !arguments.Has("exec"))
    return "# forage has no other command for this: keep 'forage sqoop job'.\n";
  if (arguments.Has("create")) {
    context.job = arguments.Get("create");
    return ExplainTool(context, CommandToSave(arguments));
  }
  Arguments job = JobToRun(context, arguments);
  const auto value = LastValueOf(context.warehouse(), context.job);
  if (value && !context.restarts_job) job.flags["last-value"] = *value;
  return ExplainTool(context, job);
}

}  // namespace forage::sqoop
