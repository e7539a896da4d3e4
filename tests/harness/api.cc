#include "tests/harness/api.h"

#include <boost/json/parse.hpp>
#include <curl/curl.h>

#include <algorithm>
#include <memory>

#include "tests/harness/wait.h"

namespace retick {
namespace {

std::size_t append_body(const char* data, std::size_t size, std::size_t count, void* body) {
  static_cast<std::string*>(body)->append(data, size * count);
  return size * count;
}

std::map<std::string, std::string> reply_headers(CURL* curl) {
  std::map<std::string, std::string> headers;
  for (curl_header* header = nullptr; (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr;) {
    std::string name = header->name;
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    headers[name] = header->value;
  }
  return headers;
}

}  // namespace

boost::json::value ApiReply::json() const {
  boost::json::error_code error;
  boost::json::value value = boost::json::parse(body, error);
  if (error) throw std::runtime_error("the answer is not JSON: " + std::to_string(status) + " " + body);
  return value;
}

ApiReply http_call(const std::string& method, const std::string& url, const std::string& token,
                   const std::string& body) {
  std::vector<std::string> headers{"Content-Type: application/json"};
  if (!token.empty()) headers.push_back("Authorization: Bearer " + token);
  return http_send(method, url, headers, body);
}

std::string form_body(const std::map<std::string, std::string>& fields) {
  const auto escape = [](const std::string& text) {
    const std::unique_ptr<char, decltype(&curl_free)> escaped(
        curl_easy_escape(nullptr, text.c_str(), static_cast<int>(text.size())), curl_free);
    return std::string(escaped.get());
  };
  std::string body;
  for (const auto& [name, value] : fields) body += (body.empty() ? "" : "&") + escape(name) + "=" + escape(value);
  return body;
}

ApiReply http_send(const std::string& method, const std::string& url, const std::vector<std::string>& headers,
                   const std::string& body) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(), curl_easy_cleanup);
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> lines(nullptr, curl_slist_free_all);
  for (const std::string& header : headers) lines.reset(curl_slist_append(lines.release(), header.c_str()));

  ApiReply reply;
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
  curl_easy_setopt(curl.get(), CURLOPT_CUSTOMREQUEST, method.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, lines.get());
  curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT, static_cast<long>(kPatience.count()));
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, append_body);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &reply.body);
  if (method != "GET") {
    curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDSIZE, static_cast<long>(body.size()));
    curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, body.c_str());
  }
  if (const CURLcode code = curl_easy_perform(curl.get()); code != CURLE_OK) return {.body = curl_easy_strerror(code)};
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &reply.status);
  reply.headers = reply_headers(curl.get());
  return reply;
}

}  // namespace retick
