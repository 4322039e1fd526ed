find_package(GTest REQUIRED)

# One test program per folder of tests/unit, named after the folder of src/ that it links.
add_custom_target(unit_tests)
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
list(REMOVE_ITEM folders support)
foreach(folder ${folders})
  file(GLOB sources CONFIGURE_DEPENDS unit/${folder}/*.cc)
  add_executable(${folder}_test EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${folder}_test PRIVATE unit)
  target_compile_definitions(${folder}_test PRIVATE FORAGE_TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
  # Optimising the tests' own code would only lengthen the build.
  target_compile_options(${folder}_test PRIVATE -O0)
  target_link_libraries(${folder}_test PRIVATE forage_${folder} GTest::gmock GTest::gtest GTest::gtest_main)
  set_target_properties(${folder}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
  add_dependencies(unit_tests ${folder}_test)
endforeach()

foreach(preloaded fault_injector many_cores)
  add_library(${preloaded} MODULE EXCLUDE_FROM_ALL e2e/${preloaded}.cc)
  target_link_libraries(${preloaded} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${preloaded} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
add_custom_target(test_tools DEPENDS fault_injector many_cores)
