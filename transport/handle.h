// Ownership of a libuv handle, for headers that do not include libuv.
#pragma once

#include <memory>

namespace retick {

// libuv uses a handle until its close callback runs, so only that callback frees the cell that holds it.
// transport/cell.h has the other half.
struct CellBase;
struct CloseCell {
  void operator()(CellBase* cell) const;
};

class Handle {
 public:
  Handle() = default;
  explicit Handle(CellBase* cell) : cell_(cell) {}

  template <typename Cell>
  Cell& as() const {
    return static_cast<Cell&>(*cell_);
  }
  explicit operator bool() const { return cell_ != nullptr; }

 private:
  std::unique_ptr<CellBase, CloseCell> cell_;
};

}  // namespace retick
