#include "compat/fronts.h"

int main(int argc, char** argv) {
  return forage::RunCommandLine(argc, argv, [](CLI::App& app) {
    forage::AddSqoopCommand(app);
    forage::AddHadoopCommands(app);
  });
}
