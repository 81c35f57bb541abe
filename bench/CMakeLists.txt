# Fits the catalogue's costs; accuracy_parts/sites.py drives it.
add_executable(ringside-constants EXCLUDE_FROM_ALL programs/constants.cpp)
target_link_libraries(ringside-constants PRIVATE ringside_library)
