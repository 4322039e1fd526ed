#include "base/private_folder.h"

#include <sys/stat.h>

namespace forage {

void MakePrivateFolder(const std::filesystem::path& folder) {
  const std::filesystem::path named = folder.has_filename() ? folder : folder.parent_path();
  std::error_code shows_on_use;
  create_directories(named.parent_path(), shows_on_use);
  mkdir(named.c_str(), S_IRWXU);
}

}  // namespace forage
