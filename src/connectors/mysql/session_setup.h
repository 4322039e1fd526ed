#pragma once

#include "connectors/mysql/connection.h"

namespace forage::mysql {

// Finds out what kind of server a new connection has reached, and pins every setting that could
// cut or change a result. A rejected setting is ignored unless rows could change silently without
// it. SELECT privilege is enough.
ServerTraits SetUpSession(Connection& connection, Access access);

}  // namespace forage::mysql
