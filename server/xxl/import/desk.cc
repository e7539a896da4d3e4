#include "server/xxl/import/desk.h"

#include "journal/journal.h"
#include "server/xxl/import/import.h"
#include "server/xxl/import/rehearsal.h"
#include "transport/workers.h"

namespace retick::xxl_import {

struct Session {
  Import import;
  std::unique_ptr<Rehearsal> rehearsal;  // Of a dry run.
  bool finishing = false;
  bool wrong_zone = false;
};

namespace {

using api::Call;
using Object = api::json::object;

constexpr Millis kIdleMax = std::chrono::minutes{10};

Object totals_json(const Totals& totals) {
  const auto by_fate = [](const Totals::ByFate& counts) {
    return Object{{"created", counts[0]}, {"updated", counts[1]}, {"unchanged", counts[2]}, {"failed", counts[3]}};
  };
  return {{"groups", by_fate(totals.groups)},
          {"jobs", by_fate(totals.jobs)},
          {"users", by_fate(totals.users)},
          {"held", totals.held},
          {"active", totals.active}};
}

Admitted<> reply_with_findings(Call& call, Findings findings, std::optional<Totals> totals = {}) {
  constexpr std::size_t kFindingBytes = 256;
  const std::size_t weight = findings.size() * kFindingBytes;
  auto write = [findings = std::move(findings), totals] {
    constexpr std::array kLevels{"failed", "warning", "note"};
    api::json::array items;
    for (const auto& [subject, level, code, message] : findings) {
      items.push_back(Object{{"level", kLevels[std::to_underlying(level)]},
                             {"code", code},
                             {"kind", subject.kind},
                             {"id", subject.id},
                             {"name", subject.name},
                             {"message", message}});
    }
    Object answer;
    answer["findings"] = std::move(items);
    if (totals) answer["totals"] = totals_json(*totals);
    return answer;
  };
  return call.reply(200, {std::move(write), weight});
}

// A dry run and a real import differ in nothing else, but that Users are asked and not told.
Findings perform(Call& call, Session& session, auto work) {
  Findings findings;
  Rehearsal* rehearsal = session.rehearsal.get();
  std::optional<Admission> pretence;
  if (rehearsal != nullptr) pretence.emplace(rehearsal->scheduler(), call.admission->account());
  Stage stage{pretence ? *pretence : *call.admission, rehearsal != nullptr ? rehearsal->tokens() : call.services.tokens,
              call.services.users, findings};
  work(stage);
  if (std::ranges::count(findings, kWrongZone, &Finding::code) > 0) session.wrong_zone = true;
  if (rehearsal != nullptr) rehearsal->discard_events();
  return findings;
}

Admitted<std::shared_ptr<Session>> make_session(const Terms& terms,
                                                const Result<std::map<std::string, std::string>>& records,
                                                const StateCut& cut, const GroupSecrets& secrets) {
  if (!records) return conflict("", "{}", records.error().message);
  Ledger ledger(*records, cut);
  if (!ledger.centre().empty() && ledger.centre() != terms.centre && !terms.moved) {
    return conflict(
        "centre",
        "this server has imported {}, and the jobs of another centre would replace those with the same ids; "
        "if {} is the same centre, give --moved",
        quote(ledger.centre()), quote(terms.centre));
  }
  return std::make_shared<Session>(Import(terms, std::move(ledger)),
                                   terms.dry_run ? std::make_unique<Rehearsal>(cut, secrets) : nullptr);
}

Admitted<> post_import_piece(Call& call) { return call.services.imports.post_piece(call); }
Admitted<> post_import_release(Call& call) { return call.services.imports.post_release(call); }

constexpr api::Right kAdminOfAll{Role::admin, api::all_groups};
constexpr std::array kImportRoutes{
    api::Route{api::Front::api, "POST", "/api/v1/import/xxl-job", post_import_piece, kAdminOfAll, "", api::kBody},
    api::Route{api::Front::api, "POST", "/api/v1/import/release", post_import_release, kAdminOfAll, "", api::kBody},
};

}  // namespace

std::span<const api::Route> routes() { return kImportRoutes; }

Desk::Desk(Loop& loop, Workers& workers, const Journal& journal)
    : workers_(workers),
      journal_(journal),
      seats_{Seat{.idle{loop, [this] { close(seats_[0]); }}}, Seat{.idle{loop, [this] { close(seats_[1]); }}}},
      standing_(journal) {}

void Desk::close(Seat& seat) {
  seat.id.clear();
  seat.idle.disarm();
  // A large one takes a while to free. If the workers are busy, that happens here.
  if (seat.session) std::ignore = workers_.submit([last = std::move(seat.session)] {});
}

Admitted<Desk::Seat*> Desk::seat_of(std::string_view id) {
  auto* seat = std::ranges::find(seats_, id, &Seat::id);
  if (id.empty() || seat == seats_.end()) {
    return conflict(
        "import", "this import has ended: another has begun, it stood still for ten minutes, or the server restarted");
  }
  seat->idle.arm(kIdleMax);
  return seat;
}

// The ledger is read from the disk, so all that an earlier import submitted must be there first.
Admitted<> Desk::begin(Call& call, Terms terms) {
  Seat& seat = seats_[terms.dry_run ? 1 : 0];
  close(seat);
  seat.id = fmt::format("{:016x}", random_id());
  GroupSecrets secrets;
  for (const auto& [name, token] : call.services.tokens.all()) {
    if (token.is_xxl()) secrets.emplace_back(token.group, token.secret);
  }
  Call::Work work = [this, id = seat.id, terms = std::move(terms), cut = call.state().cut(),
                     secrets = std::move(secrets)](Call&) -> Call::Step {
    return [this, id, session = make_session(terms, journal_.side_records(), cut, secrets)](Call& same) -> Admitted<> {
      RETICK_TRY(session);
      RETICK_LET(taken, seat_of(id));
      taken->session = *session;
      if (!taken->session->rehearsal)
        standing_.begin(same.services.scheduler, taken->session->import.terms().zone_name);
      return same.reply(200, api::shown({{"import", id}}));
    };
  };
  call.services.scheduler.when_durable([this, self = call.shared_from_this(), work = std::move(work)]() mutable {
    std::ignore = self->prepare_on(workers_, std::move(work));  // It answers by itself if the workers are busy.
  });
  return {};
}

Admitted<> Desk::take_rows(Call& call, const std::string& id, const auto& read) {
  return call.prepare_on(workers_, [this, id, read](Call&) -> Call::Step {
    return [this, id, rows = read()](Call& same) mutable -> Admitted<> {
      RETICK_TRY(rows);
      RETICK_LET(seat, seat_of(id));
      Session& session = *seat->session;
      if (session.finishing) return conflict("import", "takes no more rows once it has been told to finish");
      return reply_with_findings(same, perform(same, session, [&](Stage& stage) {
                                   for (auto& row : *rows) session.import.take(stage, row);
                                 }));
    };
  });
}

Admitted<> Desk::finish(Call& call, Seat& seat) {
  Import& import = seat.session->import;
  seat.session->finishing = true;
  if (!import.has_links()) {
    return call.prepare_on(workers_, [this, id = seat.id, session = seat.session](Call&) -> Call::Step {
      return [this, id, links = plan_links(session->import.children())](Call& same) mutable -> Admitted<> {
        RETICK_LET(still, seat_of(id));
        if (!still->session->import.has_links()) still->session->import.set_links(std::move(links));
        return finish(same, *still);
      };
    });
  }
  std::optional<Totals> totals;
  Findings findings = perform(call, *seat.session, [&](Stage& stage) {
    if (import.finish_some(stage)) totals = import.totals();
  });
  if (totals) {
    const auto verdict = seat.session->wrong_zone ? Standing::Verdict::wrong_zone : Standing::Verdict::sound;
    if (!seat.session->rehearsal) standing_.end(call.services.scheduler, verdict, import.stale());
    close(seat);
  }
  return reply_with_findings(call, std::move(findings), totals);
}

Admitted<> Desk::post_piece(Call& call) {
  RETICK_LET(fields, call.fields({"begin", "import", "groups", "jobs", "users", "finish"}));
  const std::size_t keys = call.body->get_object().size();
  if (const auto* terms = fields.find("begin"); terms != nullptr && keys == 1) {
    return call.prepare_on(workers_, [this, terms](Call&) -> Call::Step {
      return [this, read = read_terms(*terms)](Call& same) -> Admitted<> {
        RETICK_TRY(read);
        return begin(same, *read);
      };
    });
  }
  const auto misshapen = [] {
    return invalid("", "send begin alone, or import with one of groups, jobs, users and finish");
  };
  if (keys != 2) return misshapen();
  RETICK_LET(id, fields.required("import", api::read_text));
  RETICK_LET(seat, seat_of(id));
  if (const auto* list = fields.find("groups")) return take_rows(call, id, [list] { return read_groups(*list); });
  if (const auto* list = fields.find("users")) {
    return take_rows(call, id, [list, seed = call.state().seed] { return read_users(*list, seed); });
  }
  if (const auto* list = fields.find("jobs")) {
    return take_rows(call, id, [list, terms = seat->session->import.terms(), now = call.admission->now()] {
      return read_jobs(*list, terms, now);
    });
  }
  RETICK_LET(finishing, fields.or_empty("finish", api::read_flag));
  return finishing ? finish(call, *seat) : misshapen();
}

}  // namespace retick::xxl_import
