#include "tests/simulator/nodes/xxl_surroundings.h"

#include "tests/simulator/nodes/xxl_node.h"

namespace retick::sim {

std::uint64_t number_in_json(std::string_view body, std::string_view key) {
  return std::stoull(std::string(body.substr(body.find(key) + key.size() + 2)));
}

class XxlSurroundings::Connections final : public http::Pool {
 public:
  Connections(XxlSurroundings& around, XxlNode& node, Owner& owner, const http::PoolLimits& limits)
      : stage_(around.stage_),
        checker_(around.checker_),
        server_(around.server_),
        node_(node),
        owner_(owner),
        limits_(limits) {}

 private:
  Result<> set_headers(const http::Pairs& /*headers*/) override { return {}; }

  // While any request is out, or now and then, it has a connection that it takes to be open.
  void wake() override {
    if (dialling_ || owner_.waiting() == 0) return;
    if (!in_flight_.empty() || stage_.chance.one_in(4)) return write_all();
    dialling_ = true;
    const bool is_silent = node_.is_cut_off() || node_.lost_power();
    server_.after(is_silent ? limits_.connect_timeout : node_.latency(), unless_gone([this, is_silent] {
                    dialling_ = false;
                    if (!is_silent && node_.alive()) return write_all();
                    owner_.on_unreachable(is_silent ? "timed out" : "refused");
                  }));
  }

  void write_all() {
    while (in_flight_.size() < limits_.connections_max) {
      const std::optional<http::Post> post = owner_.take();
      if (!post) return;
      write(*post);
    }
  }

  void write(const http::Post& post) {
    server_.call_out();
    if (post.path == "/run") checker_.on_posted(RunId{number_in_json(post.body, "logId")}, node_.name());
    in_flight_.insert(post.id);
    server_.after(post.timeout, end(post.id, std::nullopt));
    const std::optional<Micros> there = node_.passage();
    if (!there) return;
    node_.after(*there, [&node = node_, &server = server_, path = std::string(post.path), body = std::string(post.body),
                         ending = [this, id = post.id, here = std::weak_ptr(here_)](std::string reply) {
                           return here.expired() ? Task([] {}) : end(id, std::move(reply));
                         }] {
      std::string reply = node.answer(path, body);
      if (const std::optional<Micros> back = node.passage()) server.after(*back, ending(std::move(reply)));
    });
    stage_.tempt();
  }

  // The first to come of the reply and the time-out counts.
  Task end(std::uint64_t id, std::optional<std::string> reply) {
    return unless_gone([this, id, reply = std::move(reply)] {
      if (in_flight_.erase(id) == 0) return;
      reply ? owner_.on_reply(id, 200, *reply)
            : owner_.on_no_answer(id, {http::NoAnswer::Kind::kTimedOut, "timed out"});
      wake();
    });
  }

  Task unless_gone(Task task) {
    return [here = std::weak_ptr(here_), task = std::move(task)]() mutable {
      if (!here.expired()) task();
    };
  }

  Stage& stage_;
  Checker& checker_;
  Process& server_;
  XxlNode& node_;
  Owner& owner_;
  http::PoolLimits limits_;
  std::shared_ptr<bool> here_ = std::make_shared<bool>();
  bool dialling_ = false;
  std::set<std::uint64_t> in_flight_;
};

std::unique_ptr<http::Pool> XxlSurroundings::open(const ServerUrl& url, http::Pool::Owner& owner,
                                                  const http::PoolLimits& limits) {
  XxlNode* node = *std::ranges::find(nodes_, url.text(), &XxlNode::name);
  return std::make_unique<Connections>(*this, *node, owner, limits);
}

std::optional<std::string_view> XxlSurroundings::secret_of(std::string_view account, GroupId /*group*/) const {
  return account == xxl::kSharedTokenAccount ? std::optional("secret") : std::nullopt;
}

void XxlSurroundings::look_up(std::vector<RunId> runs, Done done) {
  server_.after(stage_.chance.up_to(20ms), [this, runs = std::move(runs), done = std::move(done)]() mutable {
    const Book& book = checker_.records().book;
    std::vector<SentRun> found;
    for (const RunId id : runs) {
      const auto run = book.runs.find(id);
      if (run == book.runs.end() || run->second.dispatch == 0) continue;
      found.push_back({.id = id,
                       .job = book.trigger_of(id).job,
                       .executor = run->second.executor,
                       .exit_code = run->second.exit_code,
                       .reason = run->second.reason});
    }
    done(std::move(found));
  });
}

}  // namespace retick::sim
