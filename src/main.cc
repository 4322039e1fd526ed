#include <array>

#include "compat/fronts.h"

int main(int argc, char** argv) {
  constexpr auto kFronts = std::to_array<forage::CommandGroup>({
      {"sqoop", forage::AddSqoopCommand},
      {"hive beeline hadoop hdfs shims", forage::AddHadoopCommands},
  });
  return forage::RunCommandLine(argc, argv, kFronts);
}
