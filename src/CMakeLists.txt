# One object library for each folder.
set(folders core records hardware schedules engine libraries workload execute formats analysis launch report
            commands api)
set(simulator hardware schedules engine libraries execute)
add_library(ringside_library STATIC)
target_include_directories(ringside_library PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
set_target_properties(ringside_library PROPERTIES OUTPUT_NAME ringside)
target_link_libraries(ringside_library PUBLIC ringside_dependencies)

foreach(folder IN LISTS folders)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${folder} OBJECT ${sources})
  # The optimised simulator is compiled a whole folder at a time, so that its inner loops are inlined across files.
  if(NOT (CMAKE_BUILD_TYPE STREQUAL Release AND folder IN_LIST simulator))
    ringside_units(${folder})
  endif()
  target_include_directories(${folder} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${folder} PRIVATE ringside_dependencies)
  list(APPEND library_objects $<TARGET_OBJECTS:${folder}>)
endforeach()
target_sources(ringside_library PRIVATE ${library_objects})

target_include_directories(api PRIVATE ${PROJECT_SOURCE_DIR}/include)

foreach(hot engine libraries execute)
  target_compile_options(${hot} PRIVATE $<$<CONFIG:Release>:-O3>)
endforeach()
# In units this large, g++ would use up its budget for inlining before it reaches the inner loops.
foreach(large schedules libraries execute formats)
  target_compile_options(${large} PRIVATE
    $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:--param=inline-unit-growth=200>)
endforeach()
# Under the sanitizers, optimising any other folder costs more time than it saves the tests.
target_compile_options(engine PRIVATE $<$<CONFIG:Check>:-O1>)

set_source_files_properties(core/version.cpp PROPERTIES
  COMPILE_DEFINITIONS RINGSIDE_VERSION="${PROJECT_VERSION}")
# The one place where fmt's implementation is compiled; see core/text.h.
set_source_files_properties(core/format.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB machine_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/machines/*.yaml)
ringside_embed(formats builtin_machine_files ${machine_files})
file(GLOB part_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/machines/parts/*.yaml)
ringside_embed(formats catalogue_files ${part_files})
file(GLOB model_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/*.json)
ringside_embed(formats builtin_model_files ${model_files})
file(GLOB page_files CONFIGURE_DEPENDS report/html/*)
ringside_embed(report html_files ${page_files} ${RINGSIDE_CHART_JS})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(cli OBJECT ${sources})
ringside_units(cli)
target_link_libraries(cli PRIVATE ringside_library)

add_executable(ringside cli/main.cpp)
target_link_libraries(ringside PRIVATE cli ringside_library)
if(RINGSIDE_STATIC)
  target_link_options(ringside PRIVATE -static)
endif()

# The program and Python's module link the same objects. With hidden symbols, position-independent code is as fast as a
# program's own.
set_target_properties(${folders} cli PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
if(RINGSIDE_PYTHON)
  add_subdirectory(python)
endif()

if(RINGSIDE_MPI)
  add_subdirectory(mpi)
endif()
