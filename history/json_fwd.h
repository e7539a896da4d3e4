// Spares headers the cost of Boost.JSON. Whoever uses an answer includes <boost/json/value.hpp>.
#pragma once

namespace boost::json {
class object;
class value;
}  // namespace boost::json

namespace retick {
using JsonObject = boost::json::object;
}
