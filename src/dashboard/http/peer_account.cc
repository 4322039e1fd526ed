#include "dashboard/http/peer_account.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

namespace forage::dashboard {
namespace {

union SocketAddress {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

void CopyEndpoint(const SocketAddress& from, __be16& port, __be32* address) {
  if (from.any.sa_family == AF_INET) {
    port = from.v4.sin_port;
    std::memcpy(address, &from.v4.sin_addr, sizeof(in_addr));
  } else {
    port = from.v6.sin6_port;
    std::memcpy(address, &from.v6.sin6_addr, sizeof(in6_addr));
  }
}

// Asks the kernel for one socket, as sock_diag(7) describes.
std::optional<inet_diag_msg> FindSocket(const SocketAddress& local, const SocketAddress& remote) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request = {};
  request.header = {.nlmsg_len = sizeof(request),
                    .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                    .nlmsg_flags = NLM_F_REQUEST};
  request.body.sdiag_family = local.any.sa_family;
  request.body.sdiag_protocol = IPPROTO_TCP;
  inet_diag_sockid& id = request.body.id;
  CopyEndpoint(local, id.idiag_sport, id.idiag_src);
  CopyEndpoint(remote, id.idiag_dport, id.idiag_dst);
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;

  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } reply = {};
  const int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
  if (kernel < 0) return std::nullopt;
  const bool is_answered = send(kernel, &request, sizeof(request), 0) > 0 &&
                           recv(kernel, &reply, sizeof(reply), MSG_DONTWAIT) == sizeof(reply);
  close(kernel);
  if (!is_answered || reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) return std::nullopt;
  return reply.body;
}

}  // namespace

std::optional<uid_t> PeerAccount(int connection) {
  SocketAddress own = {};
  SocketAddress peer = {};
  socklen_t size = sizeof(SocketAddress);
  if (getsockname(connection, &own.any, &size) != 0 ||
      getpeername(connection, &peer.any, &size) != 0) {
    return std::nullopt;
  }
  const std::optional<inet_diag_msg> found = FindSocket(peer, own);
  // With no such connection the kernel gives a listener on that port. A closed socket has no inode,
  // and shows as root's.
  if (!found || found->idiag_state == TCP_LISTEN || found->idiag_inode == 0) return std::nullopt;
  return found->idiag_uid;
}

}  // namespace forage::dashboard
