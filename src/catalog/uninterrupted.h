#pragma once

namespace forage {

// While it lives, Ctrl-C does not end the client's wait for an answer, which would leave the
// outcome of a change unknown.
template <typename Client>
class Uninterrupted {
 public:
  explicit Uninterrupted(Client& client) : client_(client) { client_.SetCancellable(false); }
  ~Uninterrupted() { client_.SetCancellable(true); }
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;

 private:
  Client& client_;
};

}  // namespace forage
