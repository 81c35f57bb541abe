# Libraries are linked from their static archives, so that `ringside` can be copied onto a cluster as one file.
find_package(Threads REQUIRED)
find_library(RINGSIDE_YAML NAMES libyaml-cpp.a yaml-cpp REQUIRED)
find_library(RINGSIDE_XML NAMES libpugixml.a pugixml REQUIRED)
find_library(RINGSIDE_ZLIB NAMES libz.a z REQUIRED)
find_library(RINGSIDE_BOOST_FILESYSTEM NAMES libboost_filesystem.a boost_filesystem REQUIRED)
find_path(RINGSIDE_EIGEN Eigen/Core PATH_SUFFIXES eigen3 REQUIRED)
find_file(RINGSIDE_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)

add_library(ringside_dependencies INTERFACE)
target_include_directories(ringside_dependencies SYSTEM INTERFACE ${RINGSIDE_EIGEN})
target_link_libraries(ringside_dependencies INTERFACE
  ${RINGSIDE_YAML} ${RINGSIDE_XML} ${RINGSIDE_ZLIB} ${RINGSIDE_BOOST_FILESYSTEM} Threads::Threads)
