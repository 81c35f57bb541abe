# The extension module. setup.py builds it and installs the component `python` into the wheel.
find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.8 CONFIG REQUIRED)

Python_add_library(_core MODULE WITH_SOABI module.cpp $<TARGET_OBJECTS:cli> ${library_objects})
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN" CXX_VISIBILITY_PRESET hidden)
# Debian's static archives of these four aren't position-independent. Every system has the last three.
list(TRANSFORM RINGSIDE_LINK_LIBRARIES REPLACE "lib(yaml-cpp|zstd|bz2|z)\\.a$" "lib\\1.so" OUTPUT_VARIABLE libraries)
target_link_libraries(_core PRIVATE pybind11::headers ${libraries})
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS _core RUNTIME_DEPENDENCIES PRE_INCLUDE_REGEXES yaml-cpp PRE_EXCLUDE_REGEXES .
        LIBRARY DESTINATION ringside ${in_wheel})
install(FILES /usr/share/doc/pybind11-dev/copyright DESTINATION ringside/licences RENAME pybind11-dev OPTIONAL ${in_wheel})
install(FILES ${PROJECT_SOURCE_DIR}/docs/ringside.schema.json DESTINATION ringside ${in_wheel})
