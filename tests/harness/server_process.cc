#include "tests/harness/server_process.h"

#include <algorithm>
#include <csignal>
#include <stdexcept>

#include "base/files.h"
#include "server/data_folder.h"
#include "tests/harness/wait.h"

namespace retick {
namespace {

std::string first_line(const std::filesystem::path& file) {
  const std::string text = read_file(file).value_or("");
  return text.substr(0, text.find('\n'));
}

}  // namespace

ServerProcess::ServerProcess(Words flags) : flags_(std::move(flags)) { start(); }

void ServerProcess::launch() {
  const std::string listen = url_.empty() ? "127.0.0.1:0" : url_.substr(url_.rfind('/') + 1);
  process_.reset();
  process_ = spawn(Words{"serve", "--listen", listen} + flags_);
}

void ServerProcess::start() {
  launch();
  const bool settled = wait_until([this] {
    if (url_.empty()) url_ = first_line(address_file(data()));
    return !process_->running() || (!url_.empty() && http_call("GET", url_ + "/readyz").status == 200);
  });
  if (!settled || !process_->running()) throw std::runtime_error("the server did not start:\n" + process_->err());
  admin_token_ = first_line(admin_token_file(data()));
}

Finished ServerProcess::kill() { return process_->stop(SIGKILL); }
Finished ServerProcess::stop() { return process_->stop(SIGTERM); }

ApiReply ServerProcess::call(const std::string& method, const std::string& path, const std::string& body) const {
  return http_call(method, url_ + "/api/v1/" + path, admin_token_, body);
}

boost::json::value ServerProcess::must(const std::string& method, const std::string& path,
                                       const std::string& body) const {
  const ApiReply reply = call(method, path, body);
  if (reply.status / 100 != 2) {
    throw std::runtime_error(
        fmt::format("{} {}: {} {}\nserver log:\n{}", method, path, reply.status, reply.body, process_->err()));
  }
  return reply.body.empty() ? nullptr : reply.json();
}

boost::json::array ServerProcess::list(const std::string& path) const {
  const std::string first_page = path + (path.contains('?') ? "&" : "?") + "limit=1000";
  boost::json::array items;
  for (std::string target = first_page;;) {
    const boost::json::value page = must("GET", target);
    for (const boost::json::value& item : page.at("items").as_array()) items.push_back(item);
    if (page.at("next").is_null()) return items;
    target = first_page + "&cursor=" + page.at("next").as_string().c_str();
  }
}

Finished ServerProcess::cli(const Words& arguments) const { return spawn(arguments)->wait(); }

std::unique_ptr<Process> ServerProcess::spawn(const Words& arguments) const {
  return std::make_unique<Process>(retick_command(arguments), Words{"RETICK_DATA=" + data().string()});
}

std::unique_ptr<Process> ServerProcess::start_executor(const std::string& name, const Words& flags) const {
  std::unique_ptr<Process> executor = spawn(Words{"executor", "--name", name} + flags);
  const bool settled = wait_until([&] { return !executor->running() || executor_connected(name); });
  if (!settled || !executor->running()) throw std::runtime_error("the executor did not connect:\n" + executor->err());
  return executor;
}

bool ServerProcess::executor_connected(const std::string& name) const {
  return std::ranges::any_of(list("executors"), [&](const boost::json::value& executor) {
    return executor.at("name").as_string() == name && executor.at("presence").as_string() == "connected";
  });
}

}  // namespace retick
