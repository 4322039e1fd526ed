#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <cstdlib>
#include <list>
#include <thread>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/text.h"
#include "base/text_file.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/pipeline/step_commands.h"
#include "dashboard/http/http_server.h"
#include "dashboard/site.h"
#include "pipeline/file/yaml.h"

namespace forage {
namespace {

constexpr const char* kPasswordVariable = "FORAGE_SERVE_PASSWORD";
constexpr std::size_t kPasswordMinCharacters = 8;

struct ServeArguments {
  std::vector<std::string> files;
  std::string host = "127.0.0.1";
  int port = 8080;
  std::string password_file;
  bool shows_warehouse = false;
};

std::optional<Secret> SitePassword(const ServeArguments& arguments) {
  std::optional<Secret> password;
  if (const char* text = std::getenv(kPasswordVariable)) password = Secret(text);
  unsetenv(kPasswordVariable);  // A pipeline's steps have no use for it.
  if (!arguments.password_file.empty())
    password = Secret(ReadPasswordFile(arguments.password_file));
  if (password && CountCharacters(password->Reveal()) < kPasswordMinCharacters) {
    throw UsageError({.cause = "the site's password is easy to guess",
                      .fix = fmt::format("use {} or more characters", kPasswordMinCharacters)});
  }
  if (!password && !dashboard::IsLoopback(arguments.host)) {
    throw UsageError(
        {.place = "--host " + Printable(arguments.host),
         .cause = "other machines could read the data",
         .fix = fmt::format("set a password with --password-file or {}", kPasswordVariable)});
  }
  return password;
}

dashboard::SiteOptions SiteOptionsOf(const ServeArguments& arguments) {
  dashboard::SiteOptions options{.settings = LoadSettings(), .password = SitePassword(arguments)};
  for (const std::string& file : arguments.files) {
    const YamlNode root = YamlNode::Load(file);
    if (root.Find("steps") != nullptr) {
      options.pipelines.emplace_back(file);
    } else if (root.Find("pages") == nullptr) {
      throw UsageError(
          {file, "this is neither a pipeline nor a dashboard", "give it 'steps' or 'pages'"});
    } else if (options.dashboard) {
      throw UsageError({file, "this is a second dashboard", "put all the pages in one file"});
    } else {
      options.dashboard = file;
    }
  }
  options.shows_warehouse = arguments.shows_warehouse || !options.dashboard;
  return options;
}

std::string SiteUrl(const std::string& host, int port) {
  const bool is_ipv6 = host.find(':') != std::string::npos;
  return fmt::format("http://{}:{}/", is_ipv6 ? '[' + host + ']' : host, port);
}

void Serve(const ServeArguments& arguments) {
  dashboard::SiteOptions options = SiteOptionsOf(arguments);
  std::list<pipeline::Scheduler> schedulers;
  for (const std::filesystem::path& file : options.pipelines) {
    options.schedulers.push_back(&schedulers.emplace_back(file, options.settings, StepCommands()));
  }
  dashboard::Site site(options);
  dashboard::HttpServer server(
      arguments.host, arguments.port,
      [&](const dashboard::Request& request) { return site.Handle(request); });
  PrintResult(fmt::format("Serving on {}\n", SiteUrl(arguments.host, server.port())));
  if (!dashboard::IsLoopback(arguments.host)) {
    PrintMessage("This is plain HTTP. Beyond a network that you trust, put a TLS proxy in front.");
  }
  std::list<std::jthread> threads;
  for (const pipeline::Scheduler& scheduler : schedulers) {
    threads.emplace_back([&] { scheduler.Run(); });
    threads.emplace_back([&] { scheduler.KeepFollowers(); });
  }
  try {
    server.Run();
  } catch (...) {
    RequestCancel();
    throw;
  }
}

}  // namespace

void AddServeCommand(CLI::App& app) {
  const auto arguments = std::make_shared<ServeArguments>();
  CLI::App* command = app.add_subcommand(
      "serve",
      "Show a dashboard, the warehouse and the runs, and keep pipelines' schedules and followers");
  command
      ->add_option("files", arguments->files, "Pipeline files and a dashboard file, in any order")
      ->type_name("FILE");
  command->add_option("--port", arguments->port, "Listen on this port; 0 takes a free one")
      ->check(CLI::Range(0, 65535).description(""))
      ->capture_default_str();
  AddText(*command, "--host", arguments->host, "ADDRESS",
          "Listen here and not on 127.0.0.1; this needs a password");
  AddText(*command, "--password-file", arguments->password_file, "FILE",
          fmt::format("Ask visitors for this password, or for that in {}", kPasswordVariable));
  command->add_flag("--warehouse", arguments->shows_warehouse,
                    "Show every table and run beside the dashboard");
  command->callback([arguments] { Serve(*arguments); });
}

}  // namespace forage
