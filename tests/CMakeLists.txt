find_package(GTest REQUIRED)
find_library(RINGSIDE_RAPIDCHECK rapidcheck REQUIRED)

# Tests are compiled without optimisation, which halves their build time; the library under test keeps its own.
add_compile_options(-O0)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC ringside_library GTest::gmock GTest::gtest_main ${RINGSIDE_RAPIDCHECK})
target_compile_definitions(test_support PRIVATE
  RINGSIDE_PROJECT_FOLDER="${PROJECT_SOURCE_DIR}" RINGSIDE_PROGRAM_FOLDER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

foreach(folder core machine algorithms engine simulate formats analysis launch report api cli)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE test_support)
  set_target_properties(test_${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${folder} COMMAND test_${folder} --gtest_brief=1)
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endforeach()
