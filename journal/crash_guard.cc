#include "journal/crash_guard.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <tuple>
#include <utility>

namespace retick {
namespace {

thread_local const std::string* crash_message = nullptr;
std::array<struct sigaction, NSIG> earlier_actions;

void on_crash(int signal, siginfo_t* info, void* /*context*/) {
  const bool sent_from_outside = info->si_code <= 0 && info->si_pid != getpid();
  if (crash_message != nullptr && !sent_from_outside) {
    std::ignore = write(STDERR_FILENO, crash_message->data(), crash_message->size());
    _exit(1);
  }
  sigaction(signal, &earlier_actions[static_cast<std::size_t>(signal)], nullptr);
  if (info->si_code <= 0) raise(signal);  // A fault comes again by itself.
}

}  // namespace

void report_crashes_in_the_journal() {
  struct sigaction action{};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT}) {
    sigaction(signal, &action, &earlier_actions[static_cast<std::size_t>(signal)]);
  }
}

InsideStore::InsideStore(const std::string& message) : outer_(std::exchange(crash_message, &message)) {}
InsideStore::~InsideStore() { crash_message = outer_; }

}  // namespace retick
