# The target duckdb. conda-forge's libduckdb has no header, so unless one is installed it comes
# from DuckDB's own npm package. The C API of 1.5 only adds to that of 1.4.
set(DUCKDB_PACKAGE_VERSION 1.4.4)
set(DUCKDB_HEADER_SHA256 cbe6a827284375c5a646b8f27dbd3a00808ce8738b5bbb49c190cb1e08540281)

function(fetch_duckdb_header folder)
  find_program(NPM npm NO_CACHE)
  if(NOT NPM)
    execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/environment node OUTPUT_VARIABLE prefix
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    set(NPM ${CMAKE_COMMAND} -E env "PATH=${prefix}/bin:$ENV{PATH}" npm)
  endif()
  set(work ${folder}/download)
  set(member package/src/duckdb/src/include/duckdb.h)
  file(MAKE_DIRECTORY ${work})
  execute_process(COMMAND ${NPM} pack --loglevel=error duckdb@${DUCKDB_PACKAGE_VERSION}
                  WORKING_DIRECTORY ${work} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  file(ARCHIVE_EXTRACT INPUT ${work}/duckdb-${DUCKDB_PACKAGE_VERSION}.tgz DESTINATION ${work}
       PATTERNS ${member})
  file(SHA256 ${work}/${member} found)
  if(NOT found STREQUAL DUCKDB_HEADER_SHA256)
    message(FATAL_ERROR "duckdb.h from npm has SHA-256 ${found}, not ${DUCKDB_HEADER_SHA256}")
  endif()
  file(RENAME ${work}/${member} ${folder}/duckdb.h)
  file(REMOVE_RECURSE ${work})
endfunction()

find_library(DUCKDB_LIBRARY duckdb REQUIRED)
find_path(DUCKDB_INCLUDE duckdb.h NO_CACHE)
if(NOT DUCKDB_INCLUDE)
  # The same folder as in scripts/environment.
  if(NOT "$ENV{FORAGE_CACHE}" STREQUAL "")
    set(cache $ENV{FORAGE_CACHE})
  elseif(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
    set(cache $ENV{XDG_CACHE_HOME}/forage)
  else()
    set(cache $ENV{HOME}/.cache/forage)
  endif()
  set(DUCKDB_INCLUDE ${cache}/duckdb-${DUCKDB_PACKAGE_VERSION})
  file(LOCK ${DUCKDB_INCLUDE} DIRECTORY)
  if(NOT EXISTS ${DUCKDB_INCLUDE}/duckdb.h)
    fetch_duckdb_header(${DUCKDB_INCLUDE})
  endif()
  file(LOCK ${DUCKDB_INCLUDE} DIRECTORY RELEASE)
endif()

add_library(duckdb SHARED IMPORTED)
set_target_properties(duckdb PROPERTIES IMPORTED_LOCATION ${DUCKDB_LIBRARY}
                                        INTERFACE_INCLUDE_DIRECTORIES ${DUCKDB_INCLUDE})
