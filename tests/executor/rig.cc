#include "tests/executor/rig.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/files.h"
#include "transport/executor_endpoint.h"

namespace retick {

bool is_running(const std::string& pid) {
  RETICK_CHECK(std::stoi(pid) > 1);
  const auto stat = read_file("/proc/" + pid + "/stat");
  return stat && !stat->contains(") Z ");
}

Rig::Rig() {
  setenv("no_proxy", "*", 1);
  server = listen();
  options = {.server = "http://" + server->address().text(),
             .token = "right-token",
             .group = "default",
             .name = "worker",
             .state = folder.path() / "state",
             .builtin_actions = true,
             .handle_signals = false,
             .logging = false};
}

Rig::~Rig() {
  peer.reset();
  arrivals.clear();
  server.reset();
  if (process_ != 0) signal_process(SIGKILL, /*wait=*/true);
  if (!exit_.valid()) return;
  executor->stop();
  executor->stop();
  EXPECT_TRUE(wait_for_exit());
}

std::unique_ptr<http::Server> Rig::listen() {
  const auto handler = [this](const http::Request& request, const http::Responder& responder) {
    on_any_request(request, responder);
  };
  return http::Server::listen(loop, {.address = {"127.0.0.1", 0}, .handler = handler}).value();
}

void Rig::on_any_request(const http::Request& request, const http::Responder& responder) {
  if (!request.asks_upgrade(kExecutorProtocol)) return on_request(request, responder);
  dialed = request.header("Host").value_or("");
  if (request.header("Authorization") != "Bearer right-token") {
    return responder.respond(http::problem_response(401, "unknown token"));
  }
  if (auto link = responder.upgrade(kExecutorProtocol)) arrivals.push_back(std::make_unique<Peer>(std::move(link)));
}

void Rig::launch(const std::function<void(Executor&)>& add_handlers) {
  executor = std::make_unique<Executor>(options);
  if (add_handlers) add_handlers(*executor);
  exit_ = std::async(std::launch::async, [this] { return executor->run(); });
}

void Rig::launch_process() {
  options.handle_signals = true;
  process_ = fork();
  RETICK_CHECK(process_ >= 0);
  if (process_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  _exit(Executor(options).run() ? 0 : 1);
}

int Rig::signal_process(int signal, bool wait) {
  RETICK_CHECK(process_ > 0);
  kill(process_, signal);
  int status = 0;
  if (!wait) return status;
  until([&] {
    return process_ == 0 || (waitpid(process_, &status, WNOHANG) == process_ && std::exchange(process_, 0) != 0);
  });
  return status;
}

void Rig::admit(std::uint64_t journal) {
  until([&] { return !arrivals.empty() && arrivals.front()->hello; });
  peer = std::move(arrivals.front());
  arrivals.pop_front();
  peer->welcome(journal, last_run);
}

void Rig::start(const std::function<void(Executor&)>& add_handlers) {
  launch(add_handlers);
  admit();
}

Result<> Rig::wait_for_exit() {
  until([&] { return exit_.wait_for(Millis{0}) == std::future_status::ready; });
  return exit_.get();
}

void Rig::until(const std::function<bool()>& condition) {
  if (!run_until(loop, condition)) throw std::runtime_error("waited in vain");
}

std::uint64_t Rig::begin(Job job) {
  job.run = ++last_run;
  peer->dispatch({job});
  return job.run;
}

HeardResult Rig::result_of(std::uint64_t run) {
  until([&] { return peer->results.contains(run); });
  return peer->results[run];
}

HeardOutput Rig::read(std::uint64_t run, std::uint64_t offset) {
  peer->read(++last_request_, run, offset);
  until([&] { return peer->outputs.contains(last_request_); });
  return peer->outputs[last_request_];
}

std::string Rig::first_line(std::uint64_t run) {
  for (int attempt = 0; attempt < 6000; ++attempt) {
    const std::string bytes = read(run).bytes;
    if (bytes.contains('\n')) return bytes.substr(0, bytes.find('\n'));
    run_for(loop, Millis{10});
  }
  throw std::runtime_error("the run wrote no line");
}

}  // namespace retick
