#include "server/server.h"

#include <malloc.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "base/files.h"
#include "history/history.h"
#include "history/recovery.h"
#include "journal/care/copy.h"
#include "journal/disk_log.h"
#include "server/accounts/tokens.h"
#include "server/accounts/users.h"
#include "server/api/api.h"
#include "server/commands/start_up.h"
#include "server/data_folder.h"
#include "server/failed_mode.h"
#include "server/sessions/executor_sessions.h"
#include "server/upkeep.h"
#include "server/xxl/executors/service.h"
#include "transport/http/client.h"
#include "transport/timer.h"
#include "transport/watch.h"

namespace retick {
namespace {

constexpr Millis kRestMin{1'000};
constexpr Millis kRestMax{10'000};
constexpr std::size_t kQueryThreads = 2;
constexpr std::size_t kQueriesWaitingMax = 256;

// Where a client on this host reaches it.
std::string local_url(Address address) {
  if (address.host == "0.0.0.0") address.host = "127.0.0.1";
  if (address.host == "::") address.host = "::1";
  return ServerUrl{std::move(address)}.text();
}

// What lasts while the process starts afresh after each failure of its journal.
struct Lifetime {
  Address address;  // The one that was bound, once one was.
  bool announced = false;
  bool stopping = false;
  bool ready = false;  // The last start got as far as a commit.
  std::optional<Error> journal_failure;
};

// Members are in the order in which they depend on each other.
class Server {
 public:
  Server(const ServerOptions& options, Lifetime& lifetime, JournalWriter writer, Recovered recovered)
      : options_(options),
        lifetime_(lifetime),
        journal_(writer.journal()),
        cutter_(writer),
        log_(std::move(writer), [this](Task task) { loop_.post(std::move(task)); }),
        scheduler_(system_clock(), log_, std::move(recovered.state), recovered.head,
                   lifetime.journal_failure ? Reason::journal_failed : Reason::server_down),
        sessions_(scheduler_, system_clock(), options.executor_expiry),
        history_(journal_),
        snapshotter_(
            loop_, scheduler_, options.data, options.retention,
            {options.snapshot_bytes, recovered.snapshot_bytes, recovered.journal_bytes, recovered.snapshot_elapsed}) {}

  Result<> run() {
    // First, so that a port in use is refused before the journal says that a server started.
    RETICK_TRY(listen());
    RETICK_LET(client, http::make_client(loop_, options_.xxl.trust));
    client_ = std::move(client);
    RETICK_TRY(start());
    const std::jthread indexing = start_indexing(journal_, options_.retention);
    const std::jthread pruning = start_pruning(loop_, scheduler_, cutter_, options_.retention);
    const Signal terminate(loop_, SIGTERM, [this] { stop(); });
    const Signal interrupt(loop_, SIGINT, [this] { stop(); });
    keep_alive_.arm(ExecutorSessions::kKeepAliveInterval);
    const BeforeSleep turn_end(loop_, [this] { end_turn(); });  // After the HTTP client's, which gives inputs.
    loop_.run();
    return outcome_;
  }

 private:
  Result<> listen() {
    auto listening = http::Server::listen(
        loop_,
        {.address = lifetime_.address,
         .handler = [this](http::Request request,
                           http::Responder responder) { api_->handle(std::move(request), std::move(responder)); },
         .screen = [this](const http::Request& request) { return screen(request); }});
    RETICK_TRY(listening);
    http_ = std::move(*listening);
    lifetime_.address = http_->address();
    return {};
  }

  // After a failure, only a commit shows that the disk works again.
  std::optional<http::Response> screen(const http::Request& request) const {
    return lifetime_.journal_failure ? failure_response(*lifetime_.journal_failure) : api_->screen(request);
  }

  Result<> start() {
    const auto stored = journal_.side_records();
    RETICK_TRY(stored);
    std::vector<SideRecord> records;
    for (const auto& [key, value] : *stored) records.push_back({key, value});

    scheduler_.start({options_.executor_wait, {options_.fast_pool, options_.slow_pool}},
                     {.release = [this](Orders& orders, Micros held) { release(orders, held); },
                      .fail =
                          [this](const Error& error) {
                            lifetime_.journal_failure = error;
                            end(std::unexpected(error));
                          }});
    ZoneNames missing_zones = prepare_journal(scheduler_);
    Result<Tokens> tokens = Tokens::open(scheduler_, records, options_.data);
    RETICK_TRY(tokens);
    tokens_.emplace(std::move(*tokens));
    RETICK_LET(users, Users::open(records));
    users_ = std::move(users);
    xxl_.emplace(scheduler_, *client_, *tokens_, history_, queries_, options_.xxl);
    xxl_->start(records);
    api_.emplace(scheduler_, sessions_, xxl_->gateway(), *tokens_, users_, history_, loop_, queries_,
                 std::move(missing_zones), journal_, options_.xxl);
    scheduler_.when_durable([this] { announce(); });
    return {};
  }

  void release(Orders& orders, Micros held) {
    xxl_->gateway().release(orders, held);
    sessions_.release(orders, held);
  }

  void announce() {
    const std::string url = local_url(http_->address());
    if (Result<> written = replace_file(address_file(options_.data), url + "\n"); !written) return end(written);
    spdlog::info("serving {} jobs from {} at {}", scheduler_.state().job_names.size(), options_.data.string(), url);
    lifetime_.ready = true;
    lifetime_.journal_failure.reset();
    if (!std::exchange(lifetime_.announced, true) && options_.on_ready) options_.on_ready(url);
  }

  void stop() {
    if (scheduler_.ended() || std::exchange(lifetime_.stopping, true)) return;
    spdlog::info("stopping");
    xxl_->gateway().stop([this] { scheduler_.stop([this] { end({}); }); });
  }

  void end(Result<> outcome) {
    outcome_ = std::move(outcome);
    history_.stop();
    loop_.stop();
  }

  void end_turn() {
    snapshotter_.consider();
    const Micros wake = scheduler_.end_turn();
    // Waking early costs one empty turn, which is less than setting the timer on every turn.
    if (wake < armed_for_) due_.arm(armed_for_ = wake);
  }

  void keep_alive() {
    sessions_.keep_alive();
    xxl_->gateway().keep_alive();
    keep_alive_.arm(ExecutorSessions::kKeepAliveInterval);
  }

  const ServerOptions& options_;
  Lifetime& lifetime_;
  Result<> outcome_;
  Loop loop_;
  Journal journal_;
  JournalCutter cutter_;
  DiskLog log_;
  Scheduler scheduler_;
  ExecutorSessions sessions_;
  History history_;
  Snapshotter snapshotter_;
  std::optional<Tokens> tokens_;
  Users users_;
  std::unique_ptr<http::Client> client_;
  std::optional<xxl::Service> xxl_;
  std::optional<Api> api_;
  Workers queries_{loop_, kQueryThreads, kQueriesWaitingMax};
  std::unique_ptr<http::Server> http_;
  Micros armed_for_ = Micros::max();
  DueTimer due_{loop_, [this] { armed_for_ = Micros::max(); }};
  Timer keep_alive_{loop_, [this] { keep_alive(); }};
};

Result<> make_room(const ServerOptions& options) {
  if (!options.retention.archive.empty()) RETICK_TRY(make_private_folder(options.retention.archive));
  use_ballast_if_needed(options.data, options.retention);
  const Result<bool> shrunk = shrink_journal(options.data, options.retention.journal_file_max());
  if (!shrunk) spdlog::warn("the journal's file stays larger than its budget: {}", shrunk.error().message);
  if (shrunk == true) spdlog::info("shrank the journal's file to fit its budget");
  return {};
}

Result<> recover_and_serve(const ServerOptions& options, Lifetime& lifetime) {
  Result<JournalWriter> writer = JournalWriter::open(options.data);
  RETICK_TRY(writer);
  Result<Recovered> recovered = recover(writer->journal());
  RETICK_TRY(recovered);
  for (const std::string& warning : recovered->warnings) spdlog::warn("{}", warning);
  return Server(options, lifetime, std::move(*writer), std::move(*recovered)).run();
}

// Left to itself, glibc raises these limits to fit the largest block ever freed, and each thread then keeps up to
// 64 MiB. Lower ones would cost page faults for each batch under load.
void return_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 4 << 20);
  mallopt(M_TOP_PAD, 1 << 20);
}

}  // namespace

Result<> serve(const ServerOptions& options) {
  const Result<Address> address = parse_address(options.listen);
  RETICK_TRY(address);
  xxl::warn_of(options.xxl);
  raise_descriptor_limit();
  return_freed_memory();
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then a failed write, like a full disk.
  RETICK_TRY(make_room(options));
  Lifetime lifetime{*address};
  for (Millis rest = kRestMin;; rest = std::min(2 * rest, kRestMax)) {
    // After a failed commit, all that memory had beyond the disk is dropped.
    Result<> served = recover_and_serve(options, lifetime);
    if (served || !lifetime.journal_failure || lifetime.stopping) return served;
    if (std::exchange(lifetime.ready, false)) rest = kRestMin;
    if (!wait_out_failure(lifetime.address, options.data, served.error(), rest)) return served;
  }
}

}  // namespace retick
