#include "server/commands/zones.h"

namespace retick {

void submit_zone(Admission& admission, std::string_view name, std::span<const OffsetChange> changes) {
  std::vector<command::Offset> offsets;
  offsets.reserve(changes.size());
  for (const OffsetChange& change : changes) offsets.emplace_back(change.at_s, change.offset_s);
  admission.submit([&](auto& builder) {
    const auto stored_name = builder.CreateString(name);
    return command::CreateSetZone(builder, stored_name, builder.CreateVectorOfStructs(offsets));
  });
}

}  // namespace retick
