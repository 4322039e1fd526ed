#pragma once

#include "catalog/function.h"
#include "net/thrift/value.h"

// Between the catalog's functions and the Metastore's.
namespace forage {

FunctionDefinition ToFunction(const thrift::Value& object);
// The present user owns it.
thrift::Value NewFunctionObject(const FunctionDefinition& function);

}  // namespace forage
