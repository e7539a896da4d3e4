#include "base/result.h"

namespace retick {

void break_invariant(const char* condition, const char* file, int line) {
  throw BrokenInvariant(fmt::format("broken invariant at {}:{}: {}", file, line, condition));
}

}  // namespace retick
