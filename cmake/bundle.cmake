# The program runs on copies of its libraries, in lib/ beside it. They load in under half the time
# of the originals, and they are the ones that the package ships.
add_executable(prelink packaging/prelink.cc)
add_dependencies(forage prelink)
set(bundler ${PROJECT_SOURCE_DIR}/packaging/bundle-libraries)
set_target_properties(forage PROPERTIES LINK_DEPENDS "${bundler};$<TARGET_FILE:prelink>"
                      BUILD_RPATH "$ORIGIN/lib;$ORIGIN/lib/mariadb;${CMAKE_BUILD_RPATH}")
add_custom_command(TARGET forage POST_BUILD
                   COMMAND ${bundler} $<TARGET_FILE:forage> ${CMAKE_PREFIX_PATH} $<TARGET_FILE:prelink>)

# The loader searches the libraries in the order of linking, and these define most that is sought.
target_link_options(forage PRIVATE
                    LINKER:--push-state,--no-as-needed,-lstdc++,-lpthread,-lm,-lc,--pop-state)
