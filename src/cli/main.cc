namespace forage {
// Declared here because commands.h would have this small unit compile all of CLI11.
int RunCommandLine(int argc, char** argv);
}  // namespace forage

int main(int argc, char** argv) { return forage::RunCommandLine(argc, argv); }
