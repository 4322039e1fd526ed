#pragma once

#include <vector>

#include "catalog/catalog.h"
#include "catalog/rest/rest_objects.h"
#include "iceberg/format/file_io.h"

namespace forage {

// Where a namespace lies for which the server names no location.
Path DefaultNamespaceLocation(const Path& warehouse, const std::string& name);

// Catalog::Apply() on a REST catalog. All tables are compared before any is changed, and several
// are swapped in one request if the server offers that.
void ApplyToRest(RestClient& client, RestObjects& objects, const iceberg::FileIo& io,
                 const Path& warehouse, const std::vector<CatalogChange>& changes);

}  // namespace forage
