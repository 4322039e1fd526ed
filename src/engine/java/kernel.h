#pragma once

#include "engine/callback_failures.h"
#include "engine/duckdb_api.h"
#include "engine/query_stopper.h"
#include "hiveql/functions/native.h"

namespace forage::engine {

// As RegisterKernel(). It does nothing, and returns false, unless the kernel is a Java call's.
bool RegisterJavaKernel(duckdb_connection connection, const hiveql::NativeSignature& signature,
                        const QueryStopper& stopper, CallbackFailures& failures);

}  // namespace forage::engine
