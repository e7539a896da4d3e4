#include "tests/harness/xxl_executor.h"

#include <arpa/inet.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <mutex>
#include <sstream>
#include <thread>

#include "base/files.h"
#include "tests/harness/api.h"
#include "tests/harness/wait.h"
#include "tests/support/identity.h"
#include "tests/support/temp_folder.h"

namespace retick {
namespace {

namespace json = boost::json;

constexpr int kLineSizeMax = 8192;

// Without its line break. Empty at the end of the headers, and of the connection.
std::string read_line(BIO* stream) {
  std::array<char, kLineSizeMax> line{};
  const int size = BIO_gets(stream, line.data(), kLineSizeMax);
  return {line.data(), static_cast<std::size_t>(std::max(size - 2, 0))};
}

std::optional<XxlExecutor::Request> read_request(BIO* stream) {
  const std::string first = read_line(stream);
  if (!first.starts_with("POST ")) return std::nullopt;
  XxlExecutor::Request request{.name = first.substr(5, first.rfind(' ') - 5)};
  for (std::string line = read_line(stream); !line.empty(); line = read_line(stream)) {
    std::string name = line.substr(0, line.find(':'));
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    request.headers[name] = line.substr(name.size() + 2);
  }
  std::string body(std::stoul("0" + request.headers["content-length"]), ' ');
  for (std::size_t have = 0, size = 0; have < body.size(); have += size) {
    if (BIO_read_ex(stream, body.data() + have, body.size() - have, &size) != 1) return std::nullopt;
  }
  if (body.empty()) return std::nullopt;
  request.body = json::parse(body).as_object();
  return request;
}

}  // namespace

std::string http_reply(const std::string& body, int status) {
  return fmt::format("HTTP/1.1 {} X\r\ncontent-type: text/html;charset=UTF-8\r\ncontent-length: {}\r\n\r\n{}", status,
                     body.size(), body);
}

struct XxlExecutor::Parts {
  struct Connection {
    Fd socket;
    std::jthread thread;
  };

  // Binding keeps the port for it, also while it does not listen.
  void bind_port() {
    Fd next(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const int on = 1;
    setsockopt(next.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    socklen_t size = sizeof place;
    RETICK_CHECK(bind(next.get(), reinterpret_cast<sockaddr*>(&place), size) == 0);
    RETICK_CHECK(getsockname(next.get(), reinterpret_cast<sockaddr*>(&place), &size) == 0);
    listener = std::move(next);
  }

  void prepare_tls() {
    const Identity identity("IP:127.0.0.1");
    tls.reset(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
    SSL_CTX_use_certificate(tls.get(), identity.certificate.get());
    SSL_CTX_use_PrivateKey(tls.get(), identity.key.get());
    const std::shared_ptr<BIO> file(BIO_new_file((folder.path() / "certificate.pem").c_str(), "w"), BIO_free);
    PEM_write_bio_X509(file.get(), identity.certificate.get());
  }

  void accept_all() {
    while (Fd socket{accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
      const int number = socket.get();
      connections.push_back({std::move(socket), std::jthread([this, number] { serve(number); })});
    }
  }

  void serve(int socket) {
    BIO* lower = BIO_new_socket(socket, BIO_NOCLOSE);
    if (tls) lower = BIO_push(BIO_new_ssl(tls.get(), /*client=*/0), lower);
    const std::shared_ptr<BIO> stream(BIO_push(BIO_new(BIO_f_buffer()), lower), BIO_free_all);
    while (std::optional<Request> request = read_request(stream.get())) {
      const std::string bytes = answer(std::move(*request));
      BIO_write(stream.get(), bytes.data(), static_cast<int>(bytes.size()));
      if (BIO_flush(stream.get()) != 1 || !bytes.contains("content-length")) break;
    }
    shutdown(socket, SHUT_RDWR);
  }

  std::string answer(Request request) {
    const std::string base = options.path.ends_with('/') ? options.path : options.path + '/';
    if (request.name.starts_with(base)) request.name.erase(0, base.size());
    std::unique_lock lock(mutex);
    requests.push_back(request);
    if (const Hook hook = hooks[request.name]) {
      lock.unlock();
      if (std::optional<std::string> bytes = hook(request)) return std::move(*bytes);
      lock.lock();
    }
    return http_reply(json::serialize(envelope_for(request)));
  }

  json::object envelope_for(Request& request) {
    const auto refusal = [](const std::string& message) { return json::object{{"code", 500}, {"msg", message}}; };
    const bool is_newest = options.dialect == Dialect::v3_5;
    const bool token_fits = options.token.empty() || request.headers["xxl-job-access-token"] == options.token;
    if (is_newest && (!token_fits || request.headers["xxl-job-appname"] != options.app)) {
      return refusal("accessToken or appname is wrong");
    }
    if (!token_fits) return refusal("access token is wrong");

    json::object envelope{{"code", 200}};
    if (options.dialect >= Dialect::v3_3) envelope["msg"] = "Success";
    if (request.name == (is_newest ? "trigger" : "run")) {
      runs.push_back(request.body);
      open_jobs[request.body.at("logId").as_int64()] = request.body.at("jobId").as_int64();
    } else if (request.name == "idleBeat") {
      const auto is_it = [&](const auto& run) { return request.body.at("jobId") == run.second; };
      if (std::ranges::any_of(open_jobs, is_it)) return refusal("busy");
    } else if (request.name == "log") {
      envelope[options.dialect >= Dialect::v3_3 ? "data" : "content"] = log_page(request.body);
    } else if (request.name != "beat" && request.name != "kill") {
      return refusal("uri-mapping(/" + request.name + ") not found");
    }
    return envelope;
  }

  // Like Java, it finds a log only under the time that came with the run.
  json::object log_page(const json::object& asked) const {
    const auto is_it = [&](const json::object& run) {
      return run.at("logId") == asked.at("logId") && run.at("logDateTime") == asked.at(time_key());
    };
    const auto log = logs.find(asked.at("logId").as_int64());
    if (log == logs.end() || std::ranges::none_of(runs, is_it)) {
      return {{"toLineNum", 0}, {"logContent", "readLog fail, logFile not exists"}, {"isEnd", true}};
    }
    std::istringstream lines(log->second);
    std::string text;
    std::int64_t count = 0;
    for (std::string line; std::getline(lines, line);) {
      if (++count >= asked.at("fromLineNum").as_int64()) text += line + '\n';
    }
    if (text.empty() && options.dialect >= Dialect::v3_3) count = 0;
    return {{"fromLineNum", asked.at("fromLineNum")}, {"toLineNum", count}, {"logContent", text}, {"isEnd", false}};
  }

  const char* time_key() const { return options.dialect == Dialect::v3_5 ? "logDateTime" : "logDateTim"; }

  std::string registration() const {
    return json::serialize(
        json::object{{"registryGroup", "EXECUTOR"}, {"registryKey", options.app}, {"registryValue", address}});
  }

  std::string centre;
  Options options;
  std::string address;
  TempFolder folder;
  std::shared_ptr<SSL_CTX> tls;
  sockaddr_in place{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  Fd listener;
  std::jthread acceptor;
  std::vector<Connection> connections;  // The acceptor's, while it runs.

  std::mutex mutex;  // For all that follows.
  std::map<std::string, Hook> hooks;
  std::vector<Request> requests;
  std::vector<json::object> runs;
  std::map<std::int64_t, std::int64_t> open_jobs;  // By run.
  std::map<std::int64_t, std::string> logs;
};

XxlExecutor::XxlExecutor(std::string centre, Options options) : parts_(std::make_unique<Parts>()) {
  std::signal(SIGPIPE, SIG_IGN);
  parts_->centre = std::move(centre);
  parts_->options = std::move(options);
  if (parts_->options.https) parts_->prepare_tls();
  come_up();
  parts_->address = fmt::format("{}://127.0.0.1:{}{}", parts_->tls ? "https" : "http", ntohs(parts_->place.sin_port),
                                parts_->options.path);
}

XxlExecutor::~XxlExecutor() { go_down(); }

void XxlExecutor::come_up() {
  parts_->bind_port();
  RETICK_CHECK(listen(parts_->listener.get(), SOMAXCONN) == 0);
  parts_->acceptor = std::jthread([this] { parts_->accept_all(); });
}

void XxlExecutor::go_down() {
  shutdown(parts_->listener.get(), SHUT_RDWR);
  parts_->acceptor = {};
  parts_->bind_port();
  for (const Parts::Connection& connection : parts_->connections) shutdown(connection.socket.get(), SHUT_RDWR);
  parts_->connections.clear();
}

const std::string& XxlExecutor::address() const { return parts_->address; }
std::filesystem::path XxlExecutor::certificate_file() const { return parts_->folder.path() / "certificate.pem"; }

json::object XxlExecutor::enrol() const { return post("registry", parts_->registration()); }
json::object XxlExecutor::withdraw() const { return post("registryRemove", parts_->registration()); }

json::object XxlExecutor::report(std::int64_t run, int code, const std::string& message) {
  {
    const std::scoped_lock lock(parts_->mutex);
    parts_->open_jobs.erase(run);
  }
  const Dialect dialect = parts_->options.dialect;
  json::object result{{"logId", run}, {parts_->time_key(), 0}};
  if (dialect == Dialect::v2_2) {
    result["executeResult"] = {{"code", code}, {"msg", message}};
  } else {
    result["handleCode"] = code;
    result["handleMsg"] = message;
  }
  const std::string list = '[' + json::serialize(result) + ']';
  return post("callback", dialect == Dialect::v3_5 ? R"({"callbackList":)" + list + '}' : list);
}

json::object XxlExecutor::post(const std::string& name, const std::string& body) const {
  const Options& options = parts_->options;
  std::vector<std::string> headers{"Content-Type: application/json;charset=UTF-8"};
  if (!options.token.empty()) headers.push_back("XXL-JOB-ACCESS-TOKEN: " + options.token);
  if (options.dialect == Dialect::v3_5) headers.push_back("XXL-JOB-APPNAME: " + options.app);
  return http_send("POST", parts_->centre + "/api/" + name, headers, body).json().as_object();
}

void XxlExecutor::on(const std::string& name, Hook hook) {
  const std::scoped_lock lock(parts_->mutex);
  parts_->hooks[name] = std::move(hook);
}

void XxlExecutor::set_log(std::int64_t run, std::string text) {
  const std::scoped_lock lock(parts_->mutex);
  parts_->logs[run] = std::move(text);
}

std::vector<XxlExecutor::Request> XxlExecutor::requests(const std::string& name) const {
  const std::scoped_lock lock(parts_->mutex);
  std::vector<Request> found;
  std::ranges::copy_if(parts_->requests, std::back_inserter(found),
                       [&](const Request& request) { return request.name == name; });
  return found;
}

std::vector<json::object> XxlExecutor::runs() const {
  const std::scoped_lock lock(parts_->mutex);
  return parts_->runs;
}

json::object XxlExecutor::await_run(std::size_t place) const {
  if (!wait_until([&] { return runs().size() > place; })) throw std::runtime_error("no run came to " + address());
  return runs()[place];
}

}  // namespace retick
