#include "session/test_mode.h"

#include "base/text.h"
#include "hiveql/analysis/table_sample.h"
#include "session/queries.h"

namespace forage {
namespace {

class TestModeRewriter {
 public:
  explicit TestModeRewriter(const SessionState& session) : session_(session) {}

  void operator()(hiveql::Insert& insert) const {
    for (hiveql::InsertBranch& branch : insert.branches) {
      if (!branch.directory) Prefix(branch.target.table);
    }
  }
  void operator()(hiveql::LoadData& load) const { Prefix(load.target.table); }
  void operator()(hiveql::Analyze& analyze) const { Prefix(analyze.target.table); }
  void operator()(hiveql::CreateTable& create) const {
    if (create.location) Place(*create.location);
  }
  void operator()(hiveql::ExportTable& statement) const {
    Prefix(statement.source.table);
    Place(statement.folder);
  }
  void operator()(hiveql::ImportTable& statement) const {
    Place(statement.folder);
    if (statement.location) Place(*statement.location);
  }
  void operator()(hiveql::ChangeRows& change) const {
    SessionResolver resolver(session_);
    if (prefix_.empty() && !TestModeSamples(resolver, change.target.table.table)) return;
    throw ErrorAt(change.target.table.position,
                  "under hive.test.mode, changing a sample or a prefixed table is not supported",
                  "SET hive.test.mode=false");
  }
  void operator()(auto& /*other*/) const {}

 private:
  // Hive puts it before the whole name, even where that starts with a database.
  void Prefix(hiveql::TableReference& name) const {
    (name.database.empty() ? name.table : name.database).insert(0, prefix_);
  }

  void Place(hiveql::PathText& path) const {
    if (path.text.starts_with('/') || path.text.find(":/") != std::string::npos) return;
    const std::optional<std::string> folder = session_.settings.Find("system:test.tmp.dir");
    if (!folder) {
      throw ErrorAt(path.position,
                    "under hive.test.mode, a relative path without test.tmp.dir is not supported",
                    "SET system:test.tmp.dir to the folder that holds it");
    }
    path.text = *folder + '/' + path.text;
  }

  const SessionState& session_;
  const std::string prefix_ =
      ToLower(session_.settings.Find("hiveconf:hive.test.mode.prefix").value_or("test_"));
};

}  // namespace

hiveql::Statement UnderTestMode(const SessionState& session, hiveql::Statement statement) {
  if (session.settings.IsTrue("hive.test.mode")) std::visit(TestModeRewriter(session), statement);
  return statement;
}

}  // namespace forage
