#include "transport/http/form.h"

#include <gtest/gtest.h>

#include "tests/support/must.h"

namespace retick::http {
namespace {

Result<Pairs> form(std::string type, std::string body) {
  return read_form({.headers = {{"content-type", std::move(type)}}, .body = std::move(body)});
}
Result<Pairs> encoded(std::string body) { return form("application/x-www-form-urlencoded", std::move(body)); }
Result<Pairs> multipart(std::string body) { return form("multipart/form-data; boundary=--x1", std::move(body)); }

std::string part(std::string_view parameters, std::string_view value) {
  return fmt::format("----x1\r\nContent-Disposition: form-data{}\r\n\r\n{}\r\n", parameters, value);
}
const std::string kEnd = "----x1--\r\n";

TEST(Form, DecodesWhatClientsReallySend) {
  EXPECT_EQ(must(encoded("a=x+y%2B%26&&ids[]=1&ids%5B%5D=2&名=值 \"{#}\n&eq=a=b&bare&=v&z=%00%ff")),
            (Pairs{{"a", "x y+&"},
                   {"ids[]", "1"},
                   {"ids[]", "2"},
                   {"名", "值 \"{#}\n"},
                   {"eq", "a=b"},
                   {"bare", ""},
                   {"", "v"},
                   {"z", std::string("\0\xff", 2)}}));
  EXPECT_EQ(must(form("Application/X-WWW-Form-Urlencoded ; charset=UTF-8", "a=1")), (Pairs{{"a", "1"}}));
  EXPECT_EQ(must(form("application/json", "")), Pairs());
}

TEST(Form, ReadsTheTextFieldsOfAMultipartBody) {
  const std::string body = part("; name=\"名; x\"", "1\r\n\r\n--x1 %zz+") + part(";name=empty", "") +
                           "----x1 \r\nContent-Type: text/plain\r\ncontent-disposition:form-data; name=\"ids[]\"\r\n"
                           "\r\n3\r\n----x1--";
  const Pairs fields{{"名; x", "1\r\n\r\n--x1 %zz+"}, {"empty", ""}, {"ids[]", "3"}};
  EXPECT_EQ(must(multipart(body)), fields);
  EXPECT_EQ(must(form("multipart/form-data;charset=UTF-8; Boundary=\"--x1\"", "preamble\r\n" + body)), fields);
  EXPECT_EQ(must(multipart(kEnd)), Pairs());
  for (std::size_t size = 1; size < body.size(); ++size) EXPECT_FALSE(multipart(body.substr(0, size))) << size;
}

TEST(Form, SaysWhatIsWrong) {
  std::string pairs;
  std::string parts;
  for (std::size_t i = 0; i < kFormFieldsMax; ++i) {
    pairs += "a&";
    parts += part("; name=a", "");
  }
  EXPECT_EQ(must(encoded(pairs)).size(), kFormFieldsMax);
  parts += part("; name=a", "");
  for (const auto& [error, words] :
       Pairs{{error_message(encoded("a=100%")), "%25"},
             {error_message(encoded("%zz=1")), "%25"},
             {error_message(encoded("a=%4&b")), "%25"},
             {error_message(encoded(pairs + "a")), "limit of 10000"},
             {error_message(multipart(parts + kEnd)), "limit of 10000"},
             {error_message(form("application/json", "{}")), "is \"application/json\"; send"},
             {error_message(read_form({.body = "a=1"})), "is missing; send"},
             {error_message(form("multipart/form-data", kEnd)), "needs a boundary"},
             {error_message(multipart("a=1")), "closing boundary"},
             {error_message(multipart("----x1\r\nno end\r\n" + kEnd)), "do not end"},
             {error_message(multipart(part("", "1") + kEnd)), "has no name"},
             {error_message(multipart(part("; name=\"open", "1") + kEnd)), "has no name"},
             {error_message(multipart(part("; name=a; filename=\"b.sh\"", "1") + kEnd)), "\"a\" is a file"}}) {
    EXPECT_TRUE(error.contains(words)) << error;
  }
}

TEST(Cookie, IsFoundByItsExactName) {
  const Request request{
      .headers = {{"X", "id=0"}, {"cookie", "xid=1;id; ID=2; id = a=b ;id=4; empty="}, {"Cookie", "q=\"5\"; odd=\""}}};
  EXPECT_EQ(read_cookie(request, "id"), "a=b");
  EXPECT_EQ(read_cookie(request, "empty"), "");
  EXPECT_EQ(read_cookie(request, "q"), "5");
  EXPECT_EQ(read_cookie(request, "odd"), "\"");
  EXPECT_EQ(read_cookie(request, "i"), std::nullopt);
}

}  // namespace
}  // namespace retick::http
