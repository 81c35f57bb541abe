# These ask the simulator too many questions for a process each. The parts of accuracy.py drive them.
foreach(program constants decisions)
  add_executable(ringside-${program} EXCLUDE_FROM_ALL programs/${program}.cpp)
  target_link_libraries(ringside-${program} PRIVATE ringside_library)
endforeach()
