#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

#include "catalog/catalog.h"

// The JSON in which the catalog and the journal store their objects. It is a stored format:
// docs/storage.md says how it may change.
namespace forage {

void to_json(nlohmann::json& json, const Path& path);
void from_json(const nlohmann::json& json, Path& path);
void to_json(nlohmann::json& json, const Database& database);
void from_json(const nlohmann::json& json, Database& database);
void to_json(nlohmann::json& json, const Table& table);
void from_json(const nlohmann::json& json, Table& table);
void to_json(nlohmann::json& json, const Column& column);
void from_json(const nlohmann::json& json, Column& column);
void to_json(nlohmann::json& json, const FunctionDefinition& function);
void from_json(const nlohmann::json& json, FunctionDefinition& function);
// Without its columns, which are stored once for all the partitions that share them.
void to_json(nlohmann::json& json, const Partition& partition);
void from_json(const nlohmann::json& json, Partition& partition);
void to_json(nlohmann::json& json, const CatalogChange& change);
void from_json(const nlohmann::json& json, CatalogChange& change);

// Throws an Error if a string is not UTF-8.
std::string DocumentText(const nlohmann::json& json);

}  // namespace forage
