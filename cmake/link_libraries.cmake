# What libringside.a links to, for the build and for the installed CMake package. Static archives come first, so that
# `ringside` can be copied onto a cluster as one file.
find_package(Threads REQUIRED)
find_library(RINGSIDE_YAML NAMES libyaml-cpp.a yaml-cpp REQUIRED)
find_library(RINGSIDE_XML NAMES libpugixml.a pugixml REQUIRED)
find_library(RINGSIDE_ARCHIVE NAMES libarchive.a archive REQUIRED)
find_library(RINGSIDE_NETTLE NAMES libnettle.a nettle REQUIRED) # for libarchive's zip reader
find_library(RINGSIDE_LZMA NAMES liblzma.a lzma REQUIRED)
find_library(RINGSIDE_ZSTD NAMES libzstd.a zstd REQUIRED)
find_library(RINGSIDE_BZIP2 NAMES libbz2.a bz2 REQUIRED)
find_library(RINGSIDE_ZLIB NAMES libz.a z REQUIRED)
set(RINGSIDE_LINK_LIBRARIES
  ${RINGSIDE_YAML} ${RINGSIDE_XML} ${RINGSIDE_ARCHIVE} ${RINGSIDE_NETTLE} ${RINGSIDE_LZMA} ${RINGSIDE_ZSTD}
  ${RINGSIDE_BZIP2} ${RINGSIDE_ZLIB} Threads::Threads)
