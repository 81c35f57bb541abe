# `cmake --install`, the CMake package, the .deb and the tarball. src/mpi installs its own programs.
include(CMakePackageConfigHelpers)

install(TARGETS ringside ringside_library)
install(DIRECTORY include/ringside TYPE INCLUDE)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples machines models TYPE DOC USE_SOURCE_PERMISSIONS)

# The licences of what is linked into `ringside`, as Debian's packages state them.
foreach(package libc6 libcli11-dev libfmt-dev libyaml-cpp-dev nlohmann-json3-dev libpugixml-dev zlib1g-dev libboost-dev
                libeigen3-dev libkainjow-mustache-dev libjs-chart.js libarchive-dev nettle-dev liblzma-dev libzstd-dev
                libbz2-dev libutfcpp-dev rapidjson-dev libprotozero-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME ${package}
          OPTIONAL)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ringside/licences RENAME ${package} OPTIONAL
          COMPONENT python EXCLUDE_FROM_ALL)
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ringside)
configure_package_config_file(cmake/ringside-config.cmake.in ringside-config.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(ringside-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/ringside-config.cmake ${PROJECT_BINARY_DIR}/ringside-config-version.cmake
              cmake/link_libraries.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Ringside project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Predicts, measures and explains the speed of collective operations")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Simulates collectives and MPI traces, runs and judges benchmarks,\nand names the layer behind a regression.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
# `ringside` itself needs nothing. MPI is for ringside-bench and the recorder, and the rest for linking the library.
string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS "openmpi-bin | mpich" libyaml-cpp-dev libpugixml-dev libarchive-dev
       nettle-dev liblzma-dev libzstd-dev libbz2-dev zlib1g-dev)
include(CPack)
