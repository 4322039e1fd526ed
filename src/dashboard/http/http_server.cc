#include "dashboard/http/http_server.h"

// Content is compressed once rather than for each reply, and TLS is left to a proxy.
#undef CPPHTTPLIB_OPENSSL_SUPPORT
#undef CPPHTTPLIB_ZLIB_SUPPORT
#undef CPPHTTPLIB_ZSTD_SUPPORT
#undef CPPHTTPLIB_USE_NON_BLOCKING_GETADDRINFO
#define CPPHTTPLIB_LISTEN_BACKLOG 1024

#include <fmt/format.h>
#include <httplib.h>

#include "base/cancellation.h"
#include "base/spawn.h"
#include "base/text.h"
#include "dashboard/http/peer_account.h"

namespace forage::dashboard {
namespace {

constexpr int kConnectionsMax = 2048;
constexpr int kRequestsPerConnectionMax = 10'000;
constexpr time_t kIdleSeconds = 1;  // Less than a page's pause between polls.
constexpr time_t kStallSeconds = 10;
constexpr time_t kRequestReadMillis = 10'000;
constexpr auto kDownloadTimeMax = std::chrono::minutes(30);
constexpr std::size_t kBodyMaxBytes = 4096;

// The library's own pool can leave a new connection queued behind idle ones.
class ThreadPerConnection : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> serve) override {
    const std::lock_guard lock(mutex_);
    if (open_ == kConnectionsMax) return false;
    try {
      std::thread([this, serve = std::move(serve)] {
        serve();
        const std::lock_guard closing(mutex_);
        --open_;
        closed_.notify_all();
      }).detach();
    } catch (const std::system_error&) {
      return false;
    }
    ++open_;
    return true;
  }

  void shutdown() override {
    std::unique_lock lock(mutex_);
    closed_.wait(lock, [&] { return open_ == 0; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable closed_;
  int open_ = 0;
};

// The library gives a handler no way to its socket, but each connection has a thread of its own.
thread_local std::optional<uid_t> connection_account;

Request PlainRequest(const httplib::Request& request) {
  Request plain{.method = request.method == "HEAD" ? "GET" : request.method,
                .path = Split(request.path, '/'),
                .parameters = request.params,
                .body = request.body,
                .client = request.remote_addr,
                .account = connection_account};
  std::erase(plain.path, "");
  for (const auto& [name, value] : request.headers) {
    const auto [entry, is_first] = plain.headers.try_emplace(ToLower(name), value);
    if (!is_first) entry->second += "; " + value;
  }
  return plain;
}

void SendFile(const Reply& reply, httplib::Response& response) {
  const auto until = std::chrono::steady_clock::now() + kDownloadTimeMax;
  const auto send = [file = reply.file, until](std::size_t offset, std::size_t length,
                                               httplib::DataSink& sink) {
    std::array<char, 1 << 16> block;
    const ssize_t count = pread(fileno(file.get()), block.data(), std::min(length, block.size()),
                                static_cast<off_t>(offset));
    return count > 0 && std::chrono::steady_clock::now() < until && sink.write(block.data(), count);
  };
  response.set_content_provider(std::ftell(reply.file.get()), reply.content->type, send);
}

void Send(const Reply& reply, const Request& request, httplib::Response& response) {
  response.status = reply.status;
  for (const auto& [name, value] : reply.headers) response.set_header(name, value);
  const bool may_be_kept = reply.status == 200 && !reply.file && request.method == "GET";
  response.set_header("Cache-Control", may_be_kept ? "private, no-cache" : "no-store");
  if (reply.file) return SendFile(reply, response);

  const Content& content = *reply.content;
  if (may_be_kept) response.set_header("ETag", content.tag);
  if (may_be_kept && request.Header("if-none-match") == content.tag) {
    response.status = 304;
    return;
  }
  const bool is_packed = !content.gzipped.empty() &&
                         request.Header("accept-encoding").find("gzip") != std::string_view::npos;
  if (is_packed) response.set_header("Content-Encoding", "gzip");
  response.set_header("Vary", "Accept-Encoding");
  response.set_content(is_packed ? content.gzipped : content.bytes, content.type);
}

}  // namespace

class HttpServer::Library : public httplib::Server {
 public:
  explicit Library(HttpServer::Handler handler) : handler_(std::move(handler)) {
    new_task_queue = [] { return new ThreadPerConnection; };
    // The default, SO_REUSEPORT, would let a second server share the port unnoticed.
    set_socket_options(
        [](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
    set_tcp_nodelay(true);
    set_keep_alive_timeout(kIdleSeconds);
    set_keep_alive_max_count(kRequestsPerConnectionMax);
    set_payload_max_length(kBodyMaxBytes);
    const auto answer = [this](const httplib::Request& request, httplib::Response& response) {
      const Request plain = PlainRequest(request);
      Send(handler_(plain), plain, response);
    };
    // Only a POST waits for the library to read its body.
    Post(".*", answer);
    set_pre_routing_handler([answer](const httplib::Request& request, httplib::Response& response) {
      if (request.method == "POST") return HandlerResponse::Unhandled;
      answer(request, response);
      return HandlerResponse::Handled;
    });
  }

  // Unlike stop(), this also works before listening has begun.
  void Close() {
    const socket_t socket = svr_sock_.exchange(INVALID_SOCKET);
    if (socket == INVALID_SOCKET) return;
    httplib::detail::shutdown_socket(socket);
    httplib::detail::close_socket(socket);
  }

 private:
  // As the library's, but a request has a time limit as a whole, however slowly it trickles in.
  bool process_and_close_socket(socket_t socket) override {
    std::string client;
    int client_port = 0;
    httplib::detail::get_remote_ip_and_port(socket, client, client_port);
    connection_account = PeerAccount(socket);
    const auto serve = [&](bool is_last, bool& is_closed) {
      httplib::detail::SocketStream stream(socket, kStallSeconds, 0, kStallSeconds, 0,
                                           kRequestReadMillis, std::chrono::steady_clock::now());
      // Anything unread must not pass for the next request.
      bool is_read_whole = false;
      const auto prepare = [&](httplib::Request& request) {
        request.ranges.clear();
        is_read_whole =
            !request.has_header("Content-Length") && !request.has_header("Transfer-Encoding");
        if (is_read_whole) return;
        request.headers.erase("Connection");
        request.set_header("Connection", "close");
      };
      return process_request(stream, client, client_port, "", 0, is_last, is_closed, prepare) &&
             is_read_whole;
    };
    httplib::detail::process_server_socket_core(svr_sock_, socket, kRequestsPerConnectionMax,
                                                kIdleSeconds, serve);
    httplib::detail::shutdown_socket(socket);
    httplib::detail::close_socket(socket);
    return true;
  }

  HttpServer::Handler handler_;
};

HttpServer::HttpServer(const std::string& host, int port, Handler handler)
    : library_(std::make_unique<Library>(std::move(handler))), port_(port) {
  AllowOpenFiles(std::size_t{4} * kConnectionsMax);
  errno = 0;
  if (port == 0) port_ = library_->bind_to_any_port(host);
  if (port == 0 ? port_ > 0 : library_->bind_to_port(host, port)) return;
  const bool is_port_at_fault = errno == EADDRINUSE || errno == EACCES;
  throw Error({.place = fmt::format("{}, port {}", Printable(host), port),
               .cause = is_port_at_fault
                            ? "cannot listen: " + std::generic_category().message(errno)
                            : "cannot listen: it is not an address of this machine",
               .fix = is_port_at_fault ? "choose another with --port" : "check --host"});
}

HttpServer::~HttpServer() { library_->Close(); }

void HttpServer::Run() {
  const OnCancel closer([this] { library_->Close(); });
  if (!library_->listen_after_bind() && !IsCancelled()) {
    throw Error({.cause = "the server can accept no more connections"});
  }
}

}  // namespace forage::dashboard
