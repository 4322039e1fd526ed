#pragma once

#include <optional>

#include "catalog/table.h"
#include "net/thrift/value.h"

// The buckets in a Metastore's storage descriptor.
namespace forage {

std::optional<Bucketing> BucketingIn(const thrift::Value& storage);
void SetBucketing(thrift::Value& storage, const std::optional<Bucketing>& bucketing);

}  // namespace forage
