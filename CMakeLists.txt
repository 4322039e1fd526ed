cmake_minimum_required(VERSION 3.28)
project(forage VERSION 0.2.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Library headers dominate compile and lint time, so each folder and subfolder is one unit.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
add_compile_definitions(FORAGE_VERSION="${PROJECT_VERSION}")
add_link_options(-fuse-ld=mold LINKER:--as-needed LINKER:--allow-shlib-undefined)

set(FORAGE_SANITIZE "" CACHE STRING "The sanitizers to build with, as -fsanitize takes them")
if(FORAGE_SANITIZE)
  add_compile_options(-fsanitize=${FORAGE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${FORAGE_SANITIZE})
endif()

include(cmake/dependencies.cmake)
include(cmake/zones.cmake)

# forage_folder(<folder> <libraries>...) builds src/<folder> as the library forage_<folder>.
function(forage_folder folder)
  string(REPLACE "/" "_" target forage_${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${folder}/*.cc)
  add_library(${target} STATIC ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH parent)
    cmake_path(GET parent FILENAME unit)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
  target_include_directories(${target} PUBLIC src)
  target_link_libraries(${target} PUBLIC ${ARGN})
endfunction()

# forage_connector(<name> <libraries>...) builds src/connectors/<name>, for the registry.
macro(forage_connector name)
  forage_folder(connectors/${name} forage_connectors_interface ${ARGN})
  list(APPEND connectors forage_connectors_${name})
endmacro()

# A folder may include only those that it links, which stand above it. scripts/check_layers.py reads
# these lines to enforce that.
forage_folder(base pugixml::pugixml fmt::fmt yaml-cpp::yaml-cpp simdjson::simdjson utf8proc::utf8proc Threads::Threads)
forage_folder(types forage_base Arrow::arrow_shared ${XXHASH_LIBRARY} ${PCRE2_LIBRARY} ICU::uc ICU::i18n
              roaring::roaring)
forage_folder(java forage_types)
include(cmake/java.cmake)
forage_folder(net forage_base CURL::libcurl ${THRIFT_LIBRARY} ${GSSAPI_LIBRARY} OpenSSL::SSL)
forage_folder(storage forage_net Arrow::arrow_shared nlohmann_json::nlohmann_json)
target_link_libraries(forage_storage PRIVATE ${CRC32C_LIBRARY} absl::crc32c OpenSSL::Crypto ${AWS_CORE_LIBRARY})
forage_folder(formats forage_types forage_storage Parquet::parquet_shared ${ORC_LIBRARY}
              ${ICONV_LIBRARY} ZLIB::ZLIB)
forage_folder(iceberg/format forage_formats)
forage_folder(catalog forage_iceberg_format SQLiteCpp nlohmann_json::nlohmann_json)
forage_folder(commit forage_catalog)
forage_folder(hiveql forage_catalog)
forage_folder(warehouse forage_commit forage_hiveql)
forage_folder(engine forage_warehouse forage_java duckdb ICU::uc ICU::i18n OpenSSL::Crypto ZLIB::ZLIB)
forage_folder(iceberg/table forage_engine)
forage_folder(hive2 forage_types forage_storage)
forage_folder(connectors/interface forage_engine)
forage_folder(connectors/records forage_connectors_interface)
forage_connector(mysql mariadb SQLiteCpp OpenSSL::SSL ${ICONV_LIBRARY} ${CRC32C_LIBRARY} ZLIB::ZLIB ${CMAKE_DL_LIBS})
forage_connector(kafka forage_connectors_records ${RDKAFKA_LIBRARY} ${CMAKE_DL_LIBS})
forage_connector(hbase ${PROTOBUF_LIBRARY} ${CRC32C_LIBRARY})
forage_connector(http forage_connectors_records)
forage_connector(files forage_connectors_records)
forage_folder(connectors/registry ${connectors})
forage_folder(transfer forage_connectors_registry forage_iceberg_table forage_hive2)
forage_folder(session forage_transfer forage_engine)
forage_folder(pipeline forage_session)
forage_folder(dashboard forage_pipeline httplib::httplib)
forage_folder(cli forage_dashboard ${EDIT_LIBRARY} CLI11::CLI11)
# CLI11's functions are compiled once, in src/cli/library.
target_compile_definitions(forage_cli PRIVATE CLI11_COMPILE)
forage_folder(compat forage_cli)
target_compile_definitions(forage_compat PRIVATE CLI11_COMPILE)
include(cmake/web.cmake)

add_executable(forage src/main.cc)
target_link_libraries(forage PRIVATE forage_compat)
if(NOT FORAGE_SANITIZE)
  target_sources(forage PRIVATE src/allocation_hooks.cc)
  set_source_files_properties(src/allocation_hooks.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  include(cmake/bundle.cmake)
endif()

add_subdirectory(tests)

add_executable(drain EXCLUDE_FROM_ALL bench/drain.cc)
target_link_libraries(drain PRIVATE forage_connectors_mysql)
add_executable(bare_consumer EXCLUDE_FROM_ALL bench/bare_consumer.cc)
target_link_libraries(bare_consumer PRIVATE forage_connectors_kafka)
