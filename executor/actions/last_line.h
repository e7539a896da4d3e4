#pragma once

#include <string>
#include <string_view>

namespace retick::executor {

// Follows a stream, in bounded memory, to give the start of its last line that is not blank.
class LastLine {
 public:
  void add(std::string_view bytes);
  std::string_view text() const;

 private:
  void extend(std::string_view part);
  void end_line(std::string_view part);

  std::string whole_;
  std::string unfinished_;
};

}  // namespace retick::executor
