#include "journal/base.h"

#include <unistd.h>

#include <algorithm>

#include "journal/snapshots.h"
#include "journal/source.h"
#include "journal/way_back.h"

namespace retick {
namespace {

namespace fs = std::filesystem;

Result<ChunkReader> open_copy(const fs::path& path, const JournalStart& start) {
  Result<SnapshotReader> file = SnapshotReader::open(path);
  RETICK_TRY(file);
  if (file->header().head != start.head) return fail("{} was not taken from this journal", path.string());
  return std::move(*file).chunks();
}

Result<> check_copy(const fs::path& path, const JournalStart& start) {
  Result<ChunkReader> chunks = open_copy(path, start);
  RETICK_TRY(chunks);
  return check_chunks(std::move(*chunks));
}

}  // namespace

std::array<fs::path, 2> base_files(const fs::path& data, Seq seq) {
  return {base_folder(data) / fmt::format("{}.a.snapshot", seq), base_folder(data) / fmt::format("{}.b.snapshot", seq)};
}

Result<> write_base(const fs::path& data, JournalBase base) {
  const SnapshotHeader header{.head = base.start.head, .time = base.start.time};
  const auto [first, second] = base_files(data, header.head.seq);
  RETICK_TRY(write_snapshot(first, header, std::move(base.next_chunk)));
  Result<ChunkReader> written = open_copy(first, base.start);
  RETICK_TRY(written);
  return write_snapshot(second, header, std::move(*written));
}

Result<JournalBase> read_base(const fs::path& data, const JournalStart& start) {
  std::string faults;
  for (const fs::path& path : base_files(data, start.head.seq)) {
    const Result<> sound = check_copy(path, start);
    Result<ChunkReader> chunks = sound ? open_copy(path, start) : std::unexpected(sound.error());
    if (chunks) return JournalBase{start, std::move(*chunks)};
    faults += chunks.error().message + "; ";
  }
  return fail("neither copy of the journal's base can be read: {}{}", faults, kWayBack);
}

Result<> check_base_copies(const fs::path& data, const JournalStart& start) {
  for (const fs::path& path : base_files(data, start.head.seq)) {
    if (const Result<> sound = check_copy(path, start); !sound) {
      return fail("{}; a server that starts mends it from the other copy of the base", sound.error().message);
    }
  }
  return {};
}

Result<> remove_files_before(const fs::path& data, const JournalStart& start) {
  const Result<std::vector<Seq>> snapshots = list_snapshots(data);
  RETICK_TRY(snapshots);
  std::vector<fs::path> unneeded;
  for (const Seq seq : *snapshots) {
    if (seq <= start.head.seq) unneeded.push_back(snapshot_file(data, seq));
  }
  const auto kept = base_files(data, start.head.seq);
  std::error_code error;
  for (fs::directory_iterator entry(base_folder(data), error); !error && entry != end(entry); entry.increment(error)) {
    if (std::ranges::count(kept, entry->path()) == 0) unneeded.push_back(entry->path());
  }
  for (const fs::path& path : unneeded) {
    if (unlink(path.c_str()) != 0 && errno != ENOENT) return fail_errno("remove", path);
  }
  return {};
}

}  // namespace retick
