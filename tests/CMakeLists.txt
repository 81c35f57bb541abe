find_package(GTest REQUIRED)
find_library(RINGSIDE_RAPIDCHECK rapidcheck REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC ringside_library GTest::gmock GTest::gtest_main ${RINGSIDE_RAPIDCHECK})
set_source_files_properties(support/support.cpp PROPERTIES COMPILE_DEFINITIONS
  "RINGSIDE_PROJECT_FOLDER=\"${PROJECT_SOURCE_DIR}\";RINGSIDE_PROGRAM_FOLDER=\"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}\"")

# ASan's stack frames on the heap, which clang turns on and g++ doesn't, would double the time of unoptimised code.
set(test_environment RC_PARAMS=seed=1 ASAN_OPTIONS=detect_stack_use_after_return=0)

foreach(folder core hardware schedules engine libraries workload execute formats analysis launch report commands api cli)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${sources})
  ringside_units(test_${folder})
  target_link_libraries(test_${folder} PRIVATE test_support)
  set_target_properties(test_${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  if(folder STREQUAL core)
    target_precompile_headers(test_core PRIVATE <gmock/gmock.h> <filesystem> <random>)
  else()
    target_precompile_headers(test_${folder} REUSE_FROM test_core)
  endif()
  # Each program runs as two halves, so that one folder's tests use both cores of a small machine.
  foreach(half 0 1)
    add_test(NAME ${folder}.${half} COMMAND test_${folder} --gtest_brief=1)
    set_tests_properties(${folder}.${half} PROPERTIES
      ENVIRONMENT "${test_environment};GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=${half}")
  endforeach()
endforeach()
add_dependencies(test_api ringside)
add_dependencies(test_cli ringside)
