// The memory behind a Handle. For sources in transport/ only, since it includes libuv.
#pragma once

#include <uv.h>

#include "transport/handle.h"

namespace retick {

struct CellBase {
  virtual ~CellBase() = default;
  virtual uv_handle_t* handle() = 0;
};

// `Self` derives from this and initialises `uv` in its constructor.
template <typename Self, typename Uv>
struct Cell : CellBase {
  Uv uv{.data = static_cast<CellBase*>(this)};

  uv_handle_t* handle() final { return reinterpret_cast<uv_handle_t*>(&uv); }
  // Whether the Handle is gone. The cell itself lasts until the end of the turn.
  bool abandoned() { return uv_is_closing(handle()) != 0; }
  static Self& of(const auto* any_handle) { return *static_cast<Self*>(static_cast<CellBase*>(any_handle->data)); }

 private:
  friend Self;
  Cell() = default;
};

}  // namespace retick
