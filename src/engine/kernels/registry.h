#pragma once

#include <span>

#include "engine/callback_failures.h"
#include "engine/kernels/kernel.h"
#include "hiveql/functions/native.h"

namespace forage::engine {

// One table in each of this folder's files.
std::span<const Kernel> ArithmeticKernels();
std::span<const Kernel> ArrayKernels();
std::span<const Kernel> BitmapKernels();
std::span<const Kernel> ByteKernels();
std::span<const Kernel> CastKernels();
std::span<const Kernel> CollectionKernels();
std::span<const Kernel> DateKernels();
std::span<const Kernel> FormatKernels();
std::span<const Kernel> HashKernels();
std::span<const Kernel> JsonKernels();
std::span<const Kernel> JsonValueKernels();
std::span<const Kernel> MaskKernels();
std::span<const Kernel> MathKernels();
std::span<const Kernel> MembershipKernels();
std::span<const Kernel> NumberFormatKernels();
std::span<const Kernel> RegexKernels();
std::span<const Kernel> SubstringKernels();
std::span<const Kernel> SumKernels();
std::span<const Kernel> TextKernels();
std::span<const Kernel> TimeKernels();
std::span<const Kernel> TryKernels();
std::span<const Kernel> UrlKernels();
std::span<const Kernel> WordKernels();
std::span<const Kernel> XPathKernels();

using OwnedScalarFunction = Owned<duckdb_scalar_function, duckdb_destroy_scalar_function>;

// A function with the signature's name and types, which sees NULLs.
OwnedScalarFunction DeclareScalarFunction(const hiveql::NativeSignature& signature);

// The clock, the stopper and the failures must outlive the database.
void RegisterKernel(duckdb_connection connection, hiveql::NativeSignature signature,
                    const QueryClock& clock, const QueryStopper& stopper,
                    CallbackFailures& failures);

}  // namespace forage::engine
