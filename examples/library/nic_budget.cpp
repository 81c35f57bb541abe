// How much allreduce bandwidth does each further NIC buy?

#include <ringside/ringside.h>

#include <cstdio>

int main() {
  namespace api = ringside::api;
  try {
    for (const char* nics : {"1", "2", "4", "8"}) {
      const api::Machine machine("dgx-h100", {{"nodes", "16"}, {"nics", nics}});
      const api::Row row = api::predict(machine, "allreduce", {1 << 30}).front().rows.front();
      std::printf("%s per node: %.1f GB/s with %s\n", nics, row.busbw_gbs.value_or(0), row.algorithm.c_str());
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
