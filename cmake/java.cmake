# Compiles the Java worker into the build folder, from where worker_jar.cc embeds it.
set(worker_jar ${PROJECT_BINARY_DIR}/worker.jar)
file(GLOB_RECURSE worker_sources CONFIGURE_DEPENDS src/java/worker/*.java)
add_custom_command(OUTPUT ${worker_jar}
                   COMMAND ${PROJECT_SOURCE_DIR}/scripts/java-worker jar ${worker_jar}
                   DEPENDS ${worker_sources} environments/java-worker.pom.xml scripts/java-worker
                   COMMENT "Compiling the Java worker")
set_source_files_properties(src/java/worker_jar.cc PROPERTIES
                            SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_DEFINITIONS FORAGE_WORKER_JAR="${worker_jar}"
                            OBJECT_DEPENDS ${worker_jar})
