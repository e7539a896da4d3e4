// Each part of the state to its table in a snapshot, and back.
#pragma once

#include "engine/state/state.h"
#include "schemas/snapshot_generated.h"

namespace retick::snapshot {

using Builder = flatbuffers::FlatBufferBuilder;

flatbuffers::Offset<Basics> save(Builder& builder, const retick::Basics& basics);
flatbuffers::Offset<Group> save(Builder& builder, const retick::Group& group);
flatbuffers::Offset<Executor> save(Builder& builder, const retick::Executor& executor);
flatbuffers::Offset<Job> save(Builder& builder, const retick::Job& job);
flatbuffers::Offset<Trigger> save(Builder& builder, const retick::Trigger& trigger);
flatbuffers::Offset<Run> save(Builder& builder, const retick::Run& run);

// Into a new row, which has its id already. Indexes are left to State::reindex().
void load(const Basics& saved, retick::Basics& basics);
void load(const Group& saved, retick::Group& group);
void load(const Executor& saved, retick::Executor& executor);
void load(const Job& saved, retick::Job& job);
void load(const Trigger& saved, retick::Trigger& trigger);
void load(const Run& saved, retick::Run& run);

}  // namespace retick::snapshot
