#include "core/text.h"
#include "formats/simgrid/hostfile.h"
#include "formats/simgrid/platform.h"
#include "support/support.h"

namespace ringside {
namespace {

class SimgridPlatform : public testing::Test {
 protected:
  /// `body` starts on line 2.
  void load(const std::string& body, const std::vector<std::string>& cfg = {}) {
    machine = read_simgrid_platform(scratch.write("p.xml", "<platform version='4.1'>\n" + body + "</platform>"), cfg);
  }
  std::string error(const std::string& body, const std::vector<std::string>& cfg = {}) {
    return error_of([&] { load(body, cfg); });
  }
  static std::string cluster(int hosts, const std::string& more = "") {
    return text("<cluster id='c' prefix='n' suffix='' radical='0-{}' speed='1Gf' bw='1GBps' lat='1us' {}/>", hosts - 1,
                more);
  }
  std::string way(EndpointId from, EndpointId to) const {
    Route route;
    machine.topology->route(machine, from, to, 0, route);
    std::vector<std::string> names;
    names.reserve(route.hops.size());
    for (const Hop& hop : route.hops) names.push_back(machine.topology->link_name(hop.link));
    return join(names, ", ");
  }

  Scratch scratch;
  Machine machine;
};

TEST_F(SimgridPlatform, Flat) {
  load(cluster(3, "bb_bw='1Gbps' limiter_link='2GBps'"));
  EXPECT_EQ(way(0, 2), "n0 limiter, n0 -> c, c backbone, c -> n2, n2 limiter");
  load(cluster(3, "sharing_policy='SHARED'"));
  EXPECT_EQ(way(1, 1), "n1 <-> c");
}

TEST_F(SimgridPlatform, TorusBreaksTiesAsSimGrid) {
  load(cluster(12, "topology='TORUS' topo_parameters='4,3'"));
  EXPECT_EQ(way(0, 10), "n0 -> n1, n1 -> n2, n2 -> n10");
  EXPECT_EQ(way(2, 0), "n2 -> n1, n1 -> n0");
  EXPECT_EQ(way(3, 1), "n3 -> n0, n0 -> n1");
  EXPECT_THAT(error_of([&] { way(1, 1); }), HasSubstr("loopback_bw"));
}

TEST_F(SimgridPlatform, FatTreeChoosesByDestinationGoingUpAndBySourceGoingDown) {
  load(cluster(16, "topology='FAT_TREE' topo_parameters='2;4,4;1,2;1,2'"));
  EXPECT_EQ(way(0, 1), "n0 -> c switch 1.0, c switch 1.0 -> n1");
  EXPECT_EQ(way(0, 7),
            "n0 -> c switch 1.0, c switch 1.0 -> c switch 2.1 #1, c switch 2.1 #0 -> c switch 1.1, "
            "c switch 1.1 -> n7");
}

TEST_F(SimgridPlatform, DragonflyForgetsItsChassisAsSimGrid) {
  load(cluster(8, "topology='DRAGONFLY' topo_parameters='2,4;2,3;2,1;1'"));
  EXPECT_EQ(way(2, 1), "n2 -> c router 0.1.0, c router 0.1.0 -> c router 0.1.1, c router 0.0.1 -> n1");
  EXPECT_EQ(way(1, 6),
            "n1 -> c router 0.0.1, c router 0.0.1 -> c router 1.0.0, c router 1.0.0 -> c router 1.1.0, "
            "c router 1.1.0 -> n6");
}

TEST_F(SimgridPlatform, DeclaredRoutesAndTheirChains) {
  const auto square = [](const std::string& routing) {
    std::string xml = text("<zone id='z' routing='{}'>", routing);
    for (const char host : std::string("abcd")) xml += text("<host id='{}' speed='1f'/>", host);
    for (const std::string pair : {"ac", "cd", "ab", "bd"}) {
      xml += text(
          "<link id='{0}' bandwidth='1Bps' sharing_policy='SPLITDUPLEX'/>"
          "<route src='{1}' dst='{2}'><link_ctn id='{0}' direction='UP'/></route>",
          pair, pair[0], pair[1]);
    }
    return xml + "</zone>";
  };
  load(square("Floyd"));
  EXPECT_EQ(way(0, 3), "ab_UP, bd_UP");
  load(square("Dijkstra"));
  EXPECT_EQ(way(0, 3), "ac_UP, cd_UP");
  load(square("Full"));
  EXPECT_EQ(way(2, 0), "ac_DOWN");
  EXPECT_EQ(way(1, 1), "__loopback__");
  EXPECT_THAT(error_of([&] { way(0, 3); }), HasSubstr("no route from 'a' to 'd'"));
}

TEST_F(SimgridPlatform, RoutesCrossZonesThroughGateways) {
  load("<AS id='w' routing='Full'>" + cluster(2) +
       "<zone id='s' routing='Cluster'><cabinet id='k' prefix='k' suffix='' radical='4' speed='1f' bw='1Bps' lat='0'/>"
       "<router id='r'/><backbone id='bb' bandwidth='1Bps' latency='0'/></zone><link id='l' bandwidth='1Bps'/>"
       "<ASroute src='c' dst='s' gw_src='nc_router' gw_dst='r'><link_ctn id='l'/></ASroute></AS>");
  EXPECT_EQ(way(1, 2), "n1 -> c, l, bb, link_k4_DOWN");
  EXPECT_EQ(way(2, 0), "link_k4_UP, bb, l, c -> n0");
}

TEST_F(SimgridPlatform, UnitsAndOptions) {
  const std::string zone =
      "<config><prop id='network/model' value='CM02'/><prop id='smpi/test' value='5'/><prop id='smpi/iprobe' "
      "value='6'/>"
      "</config><zone id='z' routing='None'><host id='h' speed='1f,2.5megaflops' pstate='1' core='4'/>"
      "<link id='l' bandwidth='1.6E1Kibps' latency='2m' sharing_policy='FATPIPE'/></zone>";
  load(zone, {"smpi/test:7 network/optim:Full", "smpi/os:100:2:0;0:1:0.5", "smpi/bcast:flattree"});
  EXPECT_EQ(std::tuple(machine.hosts[0].flops_per_second, machine.hosts[0].cores), std::tuple(2.5e6, 4));
  const Link& link = machine.links.back();
  EXPECT_EQ(std::tuple(link.bytes_per_second, link.latency_seconds, link.fatpipe), std::tuple(2048, 120, true));
  const Messaging& model = machine.messaging;
  EXPECT_EQ(std::tuple(model.test_seconds, model.probe_seconds, model.queue_bytes), std::tuple(7, 6, 8775));
  EXPECT_EQ(std::tuple(model.latency_factor(257), model.latency_factor(258)), std::tuple(2.01467, 1.95341));
  EXPECT_EQ(std::tuple(model.send_overhead_seconds(100), model.send_overhead_seconds(101)), std::tuple(51, 2));
  EXPECT_EQ(model.algorithms.at(Collective::broadcast), "flattree");
  load(zone, {"network/bandwidth-factor:0.5", "network/model:LV08"});
  EXPECT_EQ(std::tuple(model.latency_factor(9), model.bandwidth_factor(9)), std::tuple(13.01, 0.5));

  EXPECT_THAT(error(zone, {"smpi/tset:1"}), HasSubstr("did you mean 'smpi/test'?"));
  EXPECT_THAT(error(zone, {"network/model:IB"}), HasSubstr("'IB' is not supported"));
  EXPECT_THAT(error(zone, {"smpi/coll-selector:cray"}), HasSubstr("smpi/coll-selector: 'cray' is no selector"));
  EXPECT_THAT(error(zone, {"smpi/bw-factor:0:0"}), HasSubstr("above 0"));
}

TEST_F(SimgridPlatform, RefusesByNameAndLine) {
  for (const auto& [element, message] : std::vector<std::pair<std::string, std::string>>{
           {"<bypassRoute/>", "<bypassRoute> is not supported"},
           {"<peer/>", "<peer> is not supported"},
           {"<zone id='v' routing='Vivaldi'/>", "'Vivaldi' is not supported"},
           {"<host id='h' speed='1f' speed_file='x'/>", "'speed_file' is not supported"},
           {"<hots/>", "did you mean 'host'?"},
           {"<host id='h' sped='1f'/>", "did you mean 'speed'?"},
           {"<host id='a' speed='1f'/>", "already a host"},
           {"<link id='l' bandwidth='1GB/s'/>", "expected a bandwidth such as"},
           {"<link id='l' bandwidth='0'/>", "above 0"},
           {"<link id='l' bandwidth='1' latency='-1us'/>", "expected a time"},
           {"<route src='a' dst='a'><link_ctn id='x'/></route>", "unknown link 'x'"},
           {"<route src='a' dst='b'/>", "'b' is no host"},
           {"<host id='h' speed=1f/>", "well-formed"},
           {cluster(2'000'000'000), "limit of 1,048,576 hosts"},
           {cluster(4, "topology='TORUS' topo_parameters='3,3'"), "need 9 hosts"},
           {cluster(4, "topology='FAT_TREE' topo_parameters='2;2,2;1;1,1'"), "expected topo_parameters"},
           {cluster(4, "topology='FAT_TREE' topo_parameters='1;4;999999;999999'"), "limit of 16,777,216 links"}}) {
    EXPECT_THAT(error("<zone id='z' routing='Full'><host id='a' speed='1f'/>\n" + element + "</zone>"),
                testing::AllOf(HasSubstr("p.xml:3: "), HasSubstr(message)));
  }
  std::string deep;
  for (int i = 0; i < 100; ++i) deep = text("<zone id='z{}' routing='Full'>{}</zone>", i, deep);
  EXPECT_THAT(error(deep), HasSubstr("deeper than the limit"));
}

TEST_F(SimgridPlatform, Hostfiles) {
  load(cluster(11));
  const auto read = [&](const std::string& lines) { return read_hostfile(scratch.write("hosts", lines), machine); };
  EXPECT_THAT(hosts_by_name(machine), testing::ElementsAre(0, 1, 10, 2, 3, 4, 5, 6, 7, 8, 9));
  EXPECT_THAT(read("n3:2\r\n\r\n# spare\r\n n10 "), testing::ElementsAre(3, 3, 10));
  EXPECT_THAT(error_of([&] { read("n1\nn11"); }), testing::AllOf(HasSubstr("hosts:2: "), HasSubstr("no host 'n11'")));
  EXPECT_THAT(read("n[1-2] slots=2 # a range\nn[7,9]"), testing::ElementsAre(1, 1, 2, 2, 7, 9));
  EXPECT_THAT(error_of([&] { read("n1:0"); }), HasSubstr("a count of 1 or more"));
  EXPECT_THAT(error_of([&] { read("n1:9999999999"); }), HasSubstr("exceeds the limit"));
  EXPECT_THAT(error_of([&] { read(""); }), HasSubstr("empty"));
}

}  // namespace
}  // namespace ringside
