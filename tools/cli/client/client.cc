#include "tools/cli/client/client.h"

#include <arpa/inet.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <curl/curl.h>

#include <algorithm>
#include <array>

#include "base/files.h"
#include "base/version.h"
#include "history/page_memory.h"
#include "journal/journal.h"
#include "server/data_folder.h"
#include "tools/cli/framework/output.h"

namespace retick::cli {
namespace {

constexpr long kConnectSecondsMax = 10;
constexpr long kAnswerSecondsMax = 120;
constexpr std::size_t kAnswerSizeMax = 512 << 20;

template <auto release>
struct Releaser {
  void operator()(auto* owned) const { release(owned); }
};
template <typename T, auto release>
using Owned = std::unique_ptr<T, Releaser<release>>;

std::string escape(std::string_view text) {
  if (text.empty()) return {};
  return Owned<char, curl_free>(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size()))).get();
}

std::size_t append_answer(const char* data, std::size_t size, std::size_t count, void* answer) {
  std::string& text = *static_cast<std::string*>(answer);
  if (text.size() > kAnswerSizeMax) return 0;
  text.append(data, size * count);
  return size * count;
}

Outcome<std::string> host_of(const std::string& url) {
  const Owned<CURLU, curl_url_cleanup> parsed(curl_url());
  char* host = nullptr;
  CURLUcode code = curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0);
  if (code == CURLUE_OK) code = curl_url_get(parsed.get(), CURLUPART_HOST, &host, 0);
  if (code != CURLUE_OK) return misuse("server", "{} is not a URL: {}", quote(url), curl_url_strerror(code));
  return Owned<char, curl_free>(host).get();
}

bool is_loopback(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24U == IN_LOOPBACKNET;
  return host == "localhost" || host == "[::1]";
}

Outcome<std::string> read_token(const Target& target) {
  std::string token = target.credential.token;
  if (token.empty()) {
    const bool given = !target.credential.empty();
    Result<std::string> text = read_file(given ? target.credential.file : admin_token_file(target.data));
    if (!text && given) return misuse("token-file", "{}", text.error().message);
    if (!text) return fail("{}; run this as the server's user, or give --token-file FILE", text.error().message);
    token = std::move(*text);
  }
  token.erase(token.find_last_not_of(" \r\n") + 1);
  if (token.empty() || !std::ranges::all_of(token, [](char letter) { return letter > ' ' && letter <= '~'; })) {
    return misuse(target.credential.token.empty() ? "token-file" : "token", "a token is one word of ASCII characters");
  }
  return token;
}

std::optional<Object> parse_object(std::string_view text) {
  json::error_code error;
  json::value value = json::parse(text, error, page_memory());
  if (error || !value.is_object()) return std::nullopt;
  return std::move(value.get_object());
}

Failure refusal(const Target& target, long status, std::string_view body) {
  const Object problem = parse_object(body).value_or(Object());
  std::string detail = text_at(problem, "detail");
  const std::string field = text_at(problem, "field");
  if (!field.empty() && detail.starts_with(field + ": ")) detail.erase(0, field.size() + 2);
  if (detail.empty()) detail = fmt::format("{} answered with status {}; is it a retick server?", target.url, status);
  if (status == 401 && target.credential.empty()) {
    return Error{fmt::format(
        "the server at {} refused {}: the token was revoked, or another data folder's server has that address",
        target.url, admin_token_file(target.data).string())};
  }
  Failure::Kind kind = Failure::Kind::failed;
  if (status == 400 || status == 413 || status == 422) kind = Failure::Kind::usage;
  if (status >= 502 && status <= 504) kind = Failure::Kind::unreachable;
  return {kind, kind == Failure::Kind::usage ? field : "", detail};
}

}  // namespace

struct Client::Connection {
  Owned<curl_slist, curl_slist_free_all> headers{curl_slist_append(nullptr, "Content-Type: application/json")};
  std::array<char, CURL_ERROR_SIZE> error{};
  Owned<CURL, curl_easy_cleanup> curl{curl_easy_init()};
};

std::string api_path(std::initializer_list<std::string_view> parts, const QueryFields& query) {
  std::string path = "/api/v1";
  for (const std::string_view part : parts) path += '/' + escape(part);
  for (const auto& [key, value] : query) {
    if (!value.empty()) path += (path.contains('?') ? '&' : '?') + key + '=' + escape(value);
  }
  return path;
}

Outcome<Client> Client::open(const Arguments& arguments) {
  RETICK_LET(target, find_target(arguments));
  // Not command_hint(), since `serve` has no use for --server.
  const std::string start_hint =
      "retick serve --with-executor" + (arguments.typed("data") ? " --data " + shell_word(arguments.text("data")) : "");
  if (std::error_code unknown;
      target.url.empty() && (is_backup(target.data) || is_regular_file(target.data, unknown))) {
    return fail("{} is a backup or an export, which has no server; `retick replay state` shows what it holds",
                target.data.string());
  }
  if (target.url.empty()) {
    return fail("no server has started on {}; start one with `{}`, or name one with --server URL", target.data.string(),
                start_hint);
  }
  RETICK_LET(client, open(target));
  client.start_hint_ = start_hint;
  if (arguments.has("ca-file")) {
    curl_easy_setopt(client.connection_->curl.get(), CURLOPT_CAINFO, arguments.text("ca-file").c_str());
  }
  return client;
}

Outcome<Client> Client::open(const Target& target) {
  RETICK_LET(host, host_of(target.url));
  RETICK_LET(token, read_token(target));
  Client client;
  client.target_ = target;
  client.connection_ = std::make_shared<Connection>();
  CURL* curl = client.connection_->curl.get();
  curl_slist* headers = client.connection_->headers.get();
  curl_slist_append(headers, ("Authorization: Bearer " + token).c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, fmt::format("retick/{}", version()).c_str());
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, client.connection_->error.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_answer);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSecondsMax);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, kAnswerSecondsMax);
  curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);  // A job named ".." must not lead to another resource.
  if (!target.data.empty() || is_loopback(host)) curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  return client;
}

Outcome<std::string> Client::exchange(const char* method, const std::string& path, const std::string& body) {
  CURL* curl = connection_->curl.get();
  std::string answer;
  curl_easy_setopt(curl, CURLOPT_URL, (url() + path).c_str());
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &answer);
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
  if (body.empty()) curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);

  const CURLcode code = curl_easy_perform(curl);
  if (code != CURLE_OK) {
    const char* cause = connection_->error.front() != '\0' ? connection_->error.data() : curl_easy_strerror(code);
    const std::string message = code == CURLE_COULDNT_CONNECT && !target_.data.empty()
                                    ? fmt::format("no server is running on {} (it was at {}); start one with `{}`",
                                                  target_.data.string(), url(), start_hint_)
                                    : fmt::format("no answer from the server at {}: {}", url(), cause);
    return std::unexpected(Failure(Failure::Kind::unreachable, "", message));
  }
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 != 2) return std::unexpected(refusal(target_, status, answer));
  return answer;
}

Outcome<Object> Client::call(const char* method, const std::string& path, const Object& body) {
  const bool sends = std::string_view(method).starts_with('P');  // POST, PUT, PATCH.
  RETICK_LET(answer, exchange(method, path, sends ? json::serialize(body) : ""));
  if (answer.empty()) return Object();
  std::optional<Object> object = parse_object(answer);
  if (!object) return fail("{} did not answer with a JSON object; is it a retick server?", url());
  return std::move(*object);
}

std::string Client::header(const char* name) const {
  curl_header* found = nullptr;
  return curl_easy_header(connection_->curl.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
}

Outcome<Object> call_once(const Arguments& arguments, const char* method, const std::string& path, const Object& body) {
  RETICK_LET(client, Client::open(arguments));
  return client.call(method, path, body);
}

}  // namespace retick::cli
