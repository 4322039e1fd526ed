# The libraries of environment.yml, as CMake targets.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(simdjson REQUIRED)
find_package(utf8proc REQUIRED)
find_package(Arrow REQUIRED)
# Arrow's package brings the AWS SDK, whose credential providers forage calls.
find_library(AWS_CORE_LIBRARY aws-cpp-sdk-core REQUIRED)
find_package(Parquet REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CURL REQUIRED)
find_package(pugixml REQUIRED)
find_library(THRIFT_LIBRARY thrift REQUIRED)
find_library(GSSAPI_LIBRARY gssapi_krb5 REQUIRED)
find_package(httplib REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_package(roaring REQUIRED)
find_library(RDKAFKA_LIBRARY rdkafka REQUIRED)
find_library(PROTOBUF_LIBRARY protobuf REQUIRED)
# Protobuf's inline functions call Abseil's checks.
find_package(absl REQUIRED)
list(APPEND PROTOBUF_LIBRARY absl::absl_check)
find_library(CRC32C_LIBRARY crc32c REQUIRED)

# orc's own package file asks for the build-time headers of everything that it links.
find_library(ORC_LIBRARY orc REQUIRED)

find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
find_package(ZLIB REQUIRED)

find_path(MARIADB_INCLUDE mysql.h PATH_SUFFIXES mariadb REQUIRED)
find_library(MARIADB_LIBRARY mariadb PATH_SUFFIXES mariadb REQUIRED)
add_library(mariadb SHARED IMPORTED)
set_target_properties(mariadb PROPERTIES IMPORTED_LOCATION ${MARIADB_LIBRARY}
                                         INTERFACE_INCLUDE_DIRECTORIES ${MARIADB_INCLUDE})
find_library(EDIT_LIBRARY edit REQUIRED)
find_library(ICONV_LIBRARY iconv REQUIRED)

find_package(ICU REQUIRED COMPONENTS uc i18n)
include(${CMAKE_CURRENT_LIST_DIR}/duckdb.cmake)
