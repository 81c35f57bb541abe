cmake_minimum_required(VERSION 3.22)
project(ringside VERSION 0.1.0 LANGUAGES CXX)

option(RINGSIDE_TESTS "Build the tests" OFF)
option(RINGSIDE_FUZZ "Build the fuzzer, which needs clang" OFF)
option(RINGSIDE_STATIC "Link the ringside program statically" ON)
option(RINGSIDE_MPI "Build ringside-bench and the recorder, where MPI is found" ON)
option(RINGSIDE_PYTHON "Build the extension module of the wheel" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Fused multiply-adds would make results differ between processors.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -ffp-contract=off)
# g++ 12 gives false alarms of these kinds inside the standard library.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")

# Only with the compiler that Ringside is tested with: a later one's new warnings must not stop a user's build.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
  add_compile_options(-Werror)
endif()

# Objects don't name the checkout's folder, so that ccache can serve every checkout on a machine.
add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)
find_program(RINGSIDE_CCACHE ccache)
if(RINGSIDE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${RINGSIDE_CCACHE})
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/units.cmake)
add_subdirectory(src)
add_subdirectory(bench)
include(cmake/install.cmake)

if(RINGSIDE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(RINGSIDE_TESTS OR RINGSIDE_FUZZ)
  add_subdirectory(fuzz)
endif()
