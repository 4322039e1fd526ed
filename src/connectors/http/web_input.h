#pragma once

#include <memory>

#include "connectors/http/web_request.h"
#include "connectors/records/record_read.h"

namespace forage::http {

// The records of all of an API's pages.
std::unique_ptr<Input> NewInput(WebRequest request, RecordRequest records);

}  // namespace forage::http
