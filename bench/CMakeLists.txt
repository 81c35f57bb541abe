# These ask the simulator too many questions for a process each. The parts of accuracy.py drive them.
foreach(program constants decisions)
  add_executable(ringside-${program} EXCLUDE_FROM_ALL programs/${program}.cpp)
  target_link_libraries(ringside-${program} PRIVATE ringside_library)
endforeach()

# stages.py drives this one. The tests have a smaller cluster of the same kind.
add_executable(ringside-stages EXCLUDE_FROM_ALL programs/stages.cpp ${PROJECT_SOURCE_DIR}/tests/support/stand_in_cluster.cpp)
target_include_directories(ringside-stages PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(ringside-stages PRIVATE ringside_library)
