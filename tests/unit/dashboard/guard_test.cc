#include "dashboard/guard.h"

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <unistd.h>

#include "dashboard/http/peer_account.h"

namespace forage::dashboard {
namespace {

TEST(Guard, WithNoPasswordAnswersOnlyItsOwnAccount) {
  const Guard guard(std::nullopt);
  EXPECT_NO_THROW(guard.CheckAccount({.account = geteuid()}));
  EXPECT_THROW(guard.CheckAccount({.account = geteuid() + 1}), HttpError);
  EXPECT_THROW(guard.CheckAccount({}), HttpError);
  EXPECT_NO_THROW(Guard(Secret("open sesame")).CheckAccount({}));
}

TEST(PeerAccount, IsKnownUntilThePeerCloses) {
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* any = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  ASSERT_EQ(bind(listener, any, size), 0);
  ASSERT_EQ(listen(listener, 1), 0);
  ASSERT_EQ(getsockname(listener, any, &size), 0);
  ASSERT_EQ(connect(client, any, size), 0);
  const int connection = accept(listener, nullptr, nullptr);
  EXPECT_EQ(PeerAccount(connection), geteuid());
  shutdown(client, SHUT_WR);
  EXPECT_EQ(PeerAccount(connection), geteuid());
  close(client);
  EXPECT_EQ(PeerAccount(connection), std::nullopt);
  EXPECT_EQ(PeerAccount(listener), std::nullopt);
  close(connection);
  close(listener);
}

}  // namespace
}  // namespace forage::dashboard
