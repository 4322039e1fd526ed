#pragma once

#include <map>
#include <string>
#include <vector>

#include "catalog/metastore/metastore_client.h"
#include "catalog/metastore/metastore_objects.h"

// Finds out whether a Metastore's database holds a text. No call tells its character set or the
// widths of its columns, and administrators change both, so the only way is to store the text and
// read it back. Short ASCII text fits any, and costs no call.
namespace forage {

// Texts that some Metastores cannot hold, by where they stand in an object.
using DoubtfulTexts = std::map<std::string, std::string>;

// Those of `object` that `stored` does not have in the same place.
DoubtfulTexts NewDoubtfulTexts(const thrift::Value& object, const thrift::Value& stored);

// These throw if the Metastore has changed a text that it was sent.
void CheckTextsKept(const std::string& place, const DoubtfulTexts& sent,
                    const thrift::Value& stored);
void CheckPartitionsKept(MetastoreClient& client, const TableName& name, const thrift::Value& table,
                         const std::map<std::string, DoubtfulTexts>& sent_by_partition);

// These throw if the Metastore cannot hold the definition, or the partition. They try it on a
// scratch view, which has no folder, and drop that again.
void TryDefinition(MetastoreClient& client, const MetastoreObjects& objects, Table table);
void TryPartition(MetastoreClient& client, const MetastoreObjects& objects, const Table& table,
                  const std::vector<std::string>& values);

}  // namespace forage
