# ringside_units(TARGET) compiles the target's sources in units: each subfolder in pieces of at most
# RINGSIDE_UNIT_FILES files. A unit reads the standard library's headers once for all its files, and an edit recompiles
# only its own unit.
set(RINGSIDE_UNIT_FILES 1000 CACHE STRING "The most source files in one unit of compilation")

function(ringside_units target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME unit)
    if(NOT DEFINED files_in_${unit})
      set(files_in_${unit} 0)
    endif()
    math(EXPR piece "${files_in_${unit}} / ${RINGSIDE_UNIT_FILES}")
    math(EXPR files_in_${unit} "${files_in_${unit}} + 1")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit}_${piece})
  endforeach()
endfunction()
