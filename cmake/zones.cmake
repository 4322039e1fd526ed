# The zone files that liborc reads, in zoneinfo/ beside the program. An ORC file names its writer's
# zone as Java does, so Java's names for whole hours, such as GMT+08:00, are added.
set(zones ${PROJECT_BINARY_DIR}/zoneinfo)
file(COPY ${CMAKE_PREFIX_PATH}/share/zoneinfo/ DESTINATION ${zones})
foreach(hours RANGE 14)
  string(REGEX REPLACE "^(.)$" "0\\1" padded ${hours})
  # POSIX counts the other way round.
  file(COPY_FILE ${zones}/Etc/GMT-${hours} ${zones}/GMT+${padded}:00)
  if(hours LESS_EQUAL 12)
    file(COPY_FILE ${zones}/Etc/GMT+${hours} ${zones}/GMT-${padded}:00)
  endif()
endforeach()
