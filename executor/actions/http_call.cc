#include "executor/actions/http_call.h"

#include <curl/curl.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/time_text.h"
#include "base/version.h"
#include "executor/actions/system_trust.h"
#include "schemas/flat.h"

namespace retick::executor {
namespace {

constexpr long kConnectTimeoutMs = 30'000;
constexpr int kPollTimeoutMs = 10'000;

template <auto Free>
struct Freeing {
  void operator()(auto* pointer) const { Free(pointer); }
};
using Easy = std::unique_ptr<CURL, Freeing<curl_easy_cleanup>>;
using Multi = std::unique_ptr<CURLM, Freeing<curl_multi_cleanup>>;
using HeaderList = std::unique_ptr<curl_slist, Freeing<curl_slist_free_all>>;

struct Request {
  std::string method;
  std::optional<std::string> body;
  HeaderList headers;

  // `line` is as curl takes it: "Name:" removes one of curl's own, and "Name;" is one with no value.
  void add_header(const std::string& line) { headers.reset(curl_slist_append(headers.release(), line.c_str())); }
};

bool is_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return c > ' ' && c < '\x7F' && !std::string_view("\"(),/:;<=>?@[\\]{}").contains(c);
  });
}

Result<> add_job_headers(Request& request, const HttpCall& call) {
  bool typed = false;
  for (const HttpHeader* header : tables(call.headers())) {
    const std::string name(view(header->name()));
    const std::string_view value = view(header->value());
    if (!is_token(name)) return fail("the name of a header must be one word, such as Content-Type");
    if (value.find_first_of(std::string_view("\r\n\0", 3)) != std::string_view::npos) {
      return fail("the value of the header {} must be one line", name);
    }
    request.add_header(trim_end(value).empty() ? name + ";" : with_detail(name, value));
    typed = typed || strcasecmp(name.c_str(), "Content-Type") == 0;
  }
  if (request.body && !typed) request.add_header("Content-Type: text/plain; charset=utf-8");
  return {};
}

Result<Request> make_request(const RunOrder& order, const HttpCall& call) {
  Request request{.method = std::string(view(call.method()))};
  const std::string_view body = view(call.body());
  if (request.method.empty()) request.method = body.empty() ? "GET" : "POST";
  if (!is_token(request.method)) return fail("the method must be one word, such as POST");
  if (!body.empty()) {
    request.body = body;
  } else if (request.method == "POST" || request.method == "PUT" || request.method == "PATCH") {
    request.body = order.param;
  }

  RETICK_TRY(add_job_headers(request, call));
  request.add_header(fmt::format("Retick-Run: {}", std::to_underlying(order.key.run)));
  request.add_header(fmt::format("Retick-Due: {}", format_instant(order.due, order.utc_offset)));
  request.add_header(fmt::format("Retick-Attempt: {}", order.attempt));
  request.add_header(fmt::format("Retick-Shard: {}", order.shard));
  request.add_header(fmt::format("Retick-Shards: {}", order.shards));
  request.add_header("Expect:");  // curl would answer a 417 by sending the request again.
  return request;
}

void set_request(CURL* easy, const HttpCall& call, const Request& request) {
  curl_easy_setopt(easy, CURLOPT_URL, std::string(view(call.url())).c_str());
  curl_easy_setopt(easy, CURLOPT_USERAGENT, fmt::format("retick/{}", version()).c_str());
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, request.headers.get());
  curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method == "HEAD") {
    curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
  } else if (request.body) {
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body->size()));
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request.body->data());
  }
}

void set_connection(CURL* easy, const HttpCall& call) {
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, kConnectTimeoutMs);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
  // curl sends a request again by itself if a reused connection dies, or an HTTP/2 stream is refused.
  curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, 1L);
  curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
  curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));

  curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, call.insecure() ? 0L : 1L);
  curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, call.insecure() ? 0L : 2L);
  curl_easy_setopt(easy, CURLOPT_SSL_SESSIONID_CACHE, 0L);
  // With no folder beside it, a job's CA file is all that is trusted.
  curl_easy_setopt(easy, CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  const std::string ca_file(view(call.ca_file()));
  if (!ca_file.empty()) curl_easy_setopt(easy, CURLOPT_CAINFO, ca_file.c_str());
  const bool is_https = strncasecmp(call.url()->c_str(), "https", 5) == 0;
  if (is_https && ca_file.empty() && !call.insecure()) trust_system_bundle(easy);
  curl_easy_setopt(easy, CURLOPT_CA_CACHE_TIMEOUT, 0L);
}

struct Response {
  RunOutput& output;
  std::string start;
  std::array<char, CURL_ERROR_SIZE> error{};

  static std::size_t receive(char* data, std::size_t /*one*/, std::size_t size, void* self) {
    auto& response = *static_cast<Response*>(self);
    const std::string_view bytes(data, size);
    response.output.write(bytes);
    response.start += bytes.substr(0, kMessageSourceSize - response.start.size());
    return size;
  }
};

// None if it was stopped.
std::optional<CURLcode> perform(CURLM* multi, CURL* easy, const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [multi] { curl_multi_wakeup(multi); });
  std::optional<CURLcode> code;
  CURLMcode state = curl_multi_add_handle(multi, easy);
  while (state == CURLM_OK && !code && !stop.stop_requested()) {
    int count = 0;
    state = curl_multi_perform(multi, &count);
    if (const CURLMsg* message = curl_multi_info_read(multi, &count)) {
      code = message->data.result;
    } else if (state == CURLM_OK) {
      state = curl_multi_poll(multi, nullptr, 0, kPollTimeoutMs, nullptr);
    }
  }
  curl_multi_remove_handle(multi, easy);
  return state == CURLM_OK ? code : CURLE_FAILED_INIT;
}

Outcome judge(CURL* easy, CURLcode code, const HttpCall& call, const Response& response) {
  long status = 0;
  curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
  Outcome outcome{.exit_code = static_cast<std::int16_t>(status)};
  const auto accept = view(call.accept());
  if (code != CURLE_OK) {
    outcome.message =
        with_detail("the request failed", response.error[0] != '\0' ? response.error.data() : curl_easy_strerror(code));
  } else if (accept.empty() ? status / 100 == 2 : std::ranges::count(accept, status) > 0) {
    outcome.status = Status::succeeded;
    outcome.message = trim_end(response.start);
  } else {
    outcome.message = with_detail(fmt::format("HTTP status {}", status), trim_end(response.start));
  }
  return outcome;
}

// curl would guess a scheme for a URL that has none.
bool is_http_url(std::string_view url) {
  const std::string scheme(url.substr(0, url.find("://")));
  return scheme.size() < url.size() && !url.contains('\0') &&
         (strcasecmp(scheme.c_str(), "http") == 0 || strcasecmp(scheme.c_str(), "https") == 0);
}

}  // namespace

Outcome run_http_call(const RunOrder& order, RunOutput& output, const std::stop_token& stop) {
  const HttpCall* call = order.action().http();
  if (call == nullptr || !is_http_url(view(call->url())))
    return {.message = "the URL must start with http:// or https://"};
  const auto request = make_request(order, *call);
  if (!request) return {.message = request.error().message};

  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  thread_local Multi multi;  // Remembers hosts' addresses between calls.
  if (!multi) multi.reset(curl_multi_init());
  Response response{output};
  const Easy easy(curl_easy_init());
  if (initialised != CURLE_OK || !multi || !easy) return {.message = "libcurl could not be set up"};

  set_request(easy.get(), *call, *request);
  set_connection(easy.get(), *call);
  curl_easy_setopt(easy.get(), CURLOPT_WRITEFUNCTION, &Response::receive);
  curl_easy_setopt(easy.get(), CURLOPT_WRITEDATA, &response);
  curl_easy_setopt(easy.get(), CURLOPT_ERRORBUFFER, response.error.data());
  const auto code = perform(multi.get(), easy.get(), stop);
  return code ? judge(easy.get(), *code, *call, response) : Outcome{.status = Status::killed};
}

}  // namespace retick::executor
