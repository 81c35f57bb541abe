#pragma once

#include <kainjow/mustache.hpp>

#include "report/cluster_map.h"

namespace ringside {

/// What the map in html/page.html is filled with.
kainjow::mustache::data map_section(const ClusterMap& map);

}  // namespace ringside
