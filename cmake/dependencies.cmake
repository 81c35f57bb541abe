include(${CMAKE_CURRENT_LIST_DIR}/link_libraries.cmake)
find_path(RINGSIDE_EIGEN Eigen/Core PATH_SUFFIXES eigen3 REQUIRED)
find_file(RINGSIDE_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)

add_library(ringside_dependencies INTERFACE)
target_include_directories(ringside_dependencies SYSTEM INTERFACE ${RINGSIDE_EIGEN})
target_link_libraries(ringside_dependencies INTERFACE ${RINGSIDE_LINK_LIBRARIES})
