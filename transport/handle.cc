#include "transport/cell.h"

namespace retick {

void CloseCell::operator()(CellBase* cell) const {
  uv_close(cell->handle(), [](uv_handle_t* closed) noexcept { delete static_cast<CellBase*>(closed->data); });
}

}  // namespace retick
