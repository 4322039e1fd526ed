#include "warehouse/table_upkeep.h"

#include <fmt/format.h>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/text.h"

namespace forage {

std::string CompactSummary::Sentence(const CompactRequest& request) const {
  const std::string table = ShownName(request.table);
  if (files_merged == 0) return fmt::format("Nothing to merge in {}.", table);
  const std::string what =
      fmt::format("{} ({}) of {} into {}", Counted(files_merged, "file"), HumanBytes(bytes_merged),
                  table, WithThousands(files_written));
  return request.is_dry_run ? fmt::format("Would merge {}.", what)
                            : fmt::format("Merged {} ({}).", what, HumanBytes(bytes_written));
}

void TidyIfDue(Warehouse& warehouse, const TableName& table) noexcept {
  try {
    Catalog& catalog = warehouse.catalog();
    if (catalog.IsShared() || catalog.HoldsOnlyIceberg() || IsCancelled()) return;
    const std::optional<Table> found = catalog.FindTable(table);
    if (!found || found->kind != TableKind::kManaged) return;
    if (const TableUpkeep* upkeep = StoreOf(*found).upkeep()) upkeep->Tidy(warehouse, *found);
  } catch (const CommitConflict&) {
    return;  // Another program was quicker. The work is due again after a later commit.
  } catch (const std::exception& error) {
    if (IsCancelled()) return;
    PrintMessage(fmt::format("Warning: the commit stands, but {} could not be tidied: {}",
                             ShownName(table), error.what()));
  }
}

}  // namespace forage
