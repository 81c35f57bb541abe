if(RINGSIDE_FUZZ)
  add_executable(ringside-fuzz parsers.cpp)
  target_link_libraries(ringside-fuzz PRIVATE ringside_library -fsanitize=fuzzer)
else()
  # Only compiled, so that it is linted and keeps up with the parsers.
  add_library(ringside-fuzz OBJECT parsers.cpp)
  target_link_libraries(ringside-fuzz PRIVATE ringside_dependencies)
endif()
target_include_directories(ringside-fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src)
