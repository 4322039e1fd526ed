#pragma once

#include <string>
#include <vector>

namespace CLI {
class App;
}

// Each front takes the words that follow its original's name, and returns the exit code.
namespace forage {

int RunHive(const std::vector<std::string>& words);
int RunBeeline(const std::vector<std::string>& words);
int RunHadoop(const std::vector<std::string>& words);
int RunHdfs(const std::vector<std::string>& words);

void AddShimsCommand(CLI::App& app);

// The answer to a request for the version of `original`, such as "Hive".
int PrintFrontVersion(const std::string& original);

}  // namespace forage
