#include "barynet/mpi/lone_start.hpp"

#include <array>
#include <cstdlib>

#include "barynet/core/cores.hpp"

namespace barynet {

void shorten_lone_start() {
  if (has_launcher()) return;
  constexpr std::array<std::array<const char*, 2>, 9> settings = {{
      {"OMPI_MCA_ess_singleton_isolated", "1"},
      {"OMPI_MCA_pml", "ob1"},
      {"OMPI_MCA_btl", "self"},
      {"OMPI_MCA_coll", "^sm,tuned,han,adapt,monitoring,sync,inter,hcoll,ucc"},
      {"OMPI_MCA_osc", "^ucx,pt2pt,rdma,monitoring"},
      {"OMPI_MCA_op", "^avx"},
      // Lone ranks would all share one folder, and remove it under each other.
      {"OMPI_MCA_orte_create_session_dirs", "0"},
      // No search for graphics cards and PCI devices.
      {"HWLOC_PLUGINS_PATH", "/dev/null"},
      {"HWLOC_COMPONENTS", "-linuxio"},
  }};
  for (const auto& [name, value] : settings) setenv(name, value, 0);
}

}  // namespace barynet
