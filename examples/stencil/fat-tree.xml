<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Four leaf switches of four hosts each, under two spines. -->
  <zone id="site" routing="Full">
    <cluster id="tree" prefix="node" suffix="" radical="10-25" speed="4Gf" bw="25Gbps" lat="2us"
             topology="FAT_TREE" topo_parameters="2;4,4;1,2;1,1"/>
  </zone>
</platform>
