#include "tests/support/temp_folder.h"

#include <cstdlib>

#include "base/result.h"

namespace retick {

TempFolder::TempFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "retick-test-XXXXXX";
  RETICK_CHECK(mkdtemp(pattern.data()) != nullptr);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace retick
