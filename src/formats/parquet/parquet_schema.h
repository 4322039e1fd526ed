#pragma once

#include <parquet/schema.h>

#include <memory>
#include <vector>

#include "formats/parquet/parquet_writer.h"

// The schemas of the Parquet files that forage writes.
namespace forage {

std::shared_ptr<const parquet::SchemaDescriptor> DescribeSchema(
    const parquet::schema::NodeVector& fields);

// As Hive stores these columns. `layouts` has one entry for each.
std::shared_ptr<const parquet::SchemaDescriptor> FileSchemaOf(
    const Schema& schema, const std::vector<TimestampLayout>& layouts);

}  // namespace forage
