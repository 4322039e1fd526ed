#include "connectors/hbase/load/target_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "base/cancellation.h"
#include "base/text.h"
#include "connectors/hbase/hand_over.h"

namespace forage::hbase {
namespace {

std::string AttributeOf(const Family& family, const std::string& name,
                        const std::string& otherwise) {
  const auto found = family.attributes.find(name);
  return found == family.attributes.end() ? otherwise : found->second;
}

// The table stands between the server's hosts and its options.
std::string UrlOfTable(std::string_view server, const TableName& table) {
  std::string_view hosts = server.substr(0, server.find('?'));
  const std::string_view options = server.substr(hosts.size());
  if (hosts.ends_with('/') && !hosts.ends_with("://")) hosts.remove_suffix(1);
  return fmt::format("{}/{}{}", hosts.empty() ? "hbase://" : hosts, table.ToString(), options);
}

}  // namespace

HBaseTargetTable::HBaseTargetTable(const Settings& settings, HBaseTarget target,
                                   std::vector<std::string> families)
    : target_(std::move(target)),
      families_(std::move(families)),
      name_(TableName::Parse(target_.table)),
      client_(settings, target_.server),
      url_(UrlOfTable(target_.server, name_)),
      found_(target_.may_create ? client_.Describe(name_) : client_.DescribeExisting(name_)) {
  if (found_) CheckFamilies();
}

void HBaseTargetTable::CheckFamilies() const {
  for (const std::string& name : families_) {
    const Family* family = FindFamily(name);
    if (family != nullptr && !AttributeOf(*family, "ENCRYPTION", "").empty()) {
      throw Error({url_,
                   fmt::format("the family {} has ENCRYPTION, which forage cannot write", name),
                   "load a family that has none"});
    }
    if (family != nullptr || target_.may_add_family) continue;
    std::vector<std::string> names;
    for (const Family& other : found_->families) names.push_back(other.name);
    throw Error({url_, "the table has no family " + Quoted(name),
                 fmt::format("put the columns in one that it has ({}), or add this one in HBase",
                             Join(names, ", "))});
  }
}

const Family* HBaseTargetTable::FindFamily(const std::string& name) const {
  if (!found_) return nullptr;
  const auto family = std::ranges::find(found_->families, name, &Family::name);
  return family == found_->families.end() ? nullptr : &*family;
}

Family HBaseTargetTable::NewFamily(const std::string& name) const {
  const std::string codec(CompressionName(target_.compression.value_or(kUsualHFileCompression)));
  return {name, {{"COMPRESSION", codec}, {"BLOOMFILTER", "ROW"}}};
}

std::vector<std::string> HBaseTargetTable::SplitKeys() {
  std::vector<std::string> keys;
  for (const KeyRange& region : client_.Regions(name_)) {
    if (!region.start.empty()) keys.push_back(region.start);
  }
  return keys;
}

std::vector<HFileOptions> HBaseTargetTable::FileOptions(std::vector<std::string>& notes) const {
  std::vector<HFileOptions> all;
  for (const std::string& name : families_) {
    const Family* found = FindFamily(name);
    const Family family = found != nullptr ? *found : NewFamily(name);
    const std::string codec = AttributeOf(family, "COMPRESSION", "NONE");
    const auto compression = target_.compression ? target_.compression : FindCompression(codec);
    if (!compression) {
      notes.push_back(fmt::format(
          "forage cannot write {}, so the files of family {} are plain until HBase compacts them.",
          codec, name));
    }
    HFileOptions& options = all.emplace_back();
    options.compression = compression.value_or(Compression::kNone);
    options.has_row_bloom = !EqualsIgnoreCase(AttributeOf(family, "BLOOMFILTER", ""), "NONE");
    if (const auto bytes = ParseInteger(AttributeOf(family, "BLOCKSIZE", "")))
      options.block_bytes = std::clamp<std::int64_t>(*bytes, 1 << 10, 16 << 20);
  }
  return all;
}

Path HBaseTargetTable::NewStagingFolder(FileSystem& files) {
  if (!target_.staging) return MakeStagingFolder(client_, name_, files);
  std::random_device random;
  Path folder = *target_.staging / fmt::format("{}-{:08x}{:08x}", name_.name, random(), random());
  files.MakeFolders(folder);
  return folder;
}

void HBaseTargetTable::Adopt(FileSystem& files, const HFileFolder& folder, HBaseSummary& summary) {
  ThrowIfCancelled();
  if (!found_) {
    TableDescription table{.name = name_, .attributes = target_.attributes};
    for (const std::string& name : families_) table.families.push_back(NewFamily(name));
    summary.created_table = client_.Create(table, summary.split_keys);
    found_ = summary.created_table ? table : client_.DescribeExisting(name_);
    CheckFamilies();
  }
  for (const std::string& name : families_) {
    if (FindFamily(name) == nullptr) client_.AddFamily(name_, NewFamily(name));
  }
  HandOver(client_, files, {name_, folder.path(), AdoptCommand(files, folder.path(), url_)});
  summary.target = url_;
}

}  // namespace forage::hbase
