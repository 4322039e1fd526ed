#pragma once

#include <optional>
#include <string>

#include "compat/sqoop/arguments.h"
#include "compat/sqoop/jdbc/jdbc_url.h"
#include "warehouse/warehouse.h"

namespace forage::sqoop {

// What a tool runs with, besides its arguments.
class Context {
 public:
  // Opened on first use.
  Warehouse& warehouse();

  // The saved job that is running, if any.
  std::string job;
  // Its password was given, but not recorded.
  bool lacks_password = false;
  // This run was given a --last-value in place of the job's bookmark.
  bool restarts_job = false;

 private:
  std::optional<Warehouse> warehouse_;
};

// From -D, or else from sqoop-site.xml.
std::optional<std::string> SiteProperty(Arguments arguments, const std::string& name);

// A path as Hadoop reads it, on the file system that -fs names.
Path HadoopPath(const Arguments& arguments, const std::string& text);

// The server and the table. It reads no password file and asks nothing.
mysql::JdbcUrl ServerOf(const Arguments& arguments);
// The same, with the password.
mysql::JdbcUrl SignIn(Context& context, const Arguments& arguments);

// Refuses what follows "--" unless it only tunes the programs behind --direct, and a validator
// that is not Sqoop's own.
void CheckTransferFlags(const Arguments& arguments);

}  // namespace forage::sqoop
