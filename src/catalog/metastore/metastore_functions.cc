#include "catalog/metastore/metastore_functions.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "base/error.h"
#include "base/text.h"
#include "storage/path.h"

namespace forage {
namespace {

// The ids of fields in hive_metastore.thrift.
namespace function_field {
enum { kName = 1, kDatabase, kClass, kOwner, kOwnerType, kCreated, kLanguage, kResources };
}
namespace resource_field {
enum { kKind = 1, kUri };
}

// The Metastore numbers them from 1.
constexpr std::array kResourceKinds = {ResourceKind::kJar, ResourceKind::kFile,
                                       ResourceKind::kArchive};

}  // namespace

FunctionDefinition ToFunction(const thrift::Value& object) {
  FunctionDefinition function{.database = ToLower(object[function_field::kDatabase].text),
                              .name = ToLower(object[function_field::kName].text),
                              .class_name = object[function_field::kClass].text};
  for (const thrift::Value& resource : object[function_field::kResources].items) {
    const std::int64_t kind = resource[resource_field::kKind].number;
    if (kind < 1 || kind > std::ssize(kResourceKinds)) {
      throw Error({.place = "function " + function.FullName(),
                   .cause = "it uses a kind of resource that forage does not know"});
    }
    function.resources.push_back({kResourceKinds[kind - 1], resource[resource_field::kUri].text});
  }
  return function;
}

thrift::Value NewFunctionObject(const FunctionDefinition& function) {
  using thrift::I32;
  using thrift::String;
  constexpr int kUser = 1;
  constexpr int kJava = 1;
  std::vector<thrift::Value> resources;
  resources.reserve(function.resources.size());
  for (const auto& [kind, uri] : function.resources) {
    const auto number = std::ranges::find(kResourceKinds, kind) - kResourceKinds.begin() + 1;
    resources.push_back(thrift::Struct({{resource_field::kKind, I32(static_cast<int>(number))},
                                        {resource_field::kUri, String(uri)}}));
  }
  return thrift::Struct(
      {{function_field::kName, String(function.name)},
       {function_field::kDatabase, String(function.database)},
       {function_field::kClass, String(function.class_name)},
       {function_field::kOwner, String(CurrentUserName())},
       {function_field::kOwnerType, I32(kUser)},
       {function_field::kCreated, I32(static_cast<std::int32_t>(std::time(nullptr)))},
       {function_field::kLanguage, I32(kJava)},
       {function_field::kResources, thrift::List(thrift::Type::kStruct, std::move(resources))}});
}

}  // namespace forage
