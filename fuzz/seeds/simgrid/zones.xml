<platform version="4.1">
  <config><prop id="network/TCP-gamma" value="65536"/></config>
  <zone id="world" routing="Floyd">
    <cluster id="flat" prefix="f" suffix="" radical="0-2,5" speed="1Gf" core="2" bw="1Gbps" lat="1us" bb_bw="1GBps"
             limiter_link="2GBps" loopback_bw="9GBps" loopback_lat="0" router_id="gate"/>
    <zone id="site" routing="Dijkstra">
      <host id="a" speed="1Gf,2Gf" pstate="1"/><host id="b" speed="1Mf"/><router id="r"/>
      <link id="ar" bandwidth="1MiBps" latency="2ms" sharing_policy="SPLITDUPLEX"/>
      <link id="br" bandwidth="1MBps" sharing_policy="FATPIPE"/>
      <route src="a" dst="r"><link_ctn id="ar" direction="UP"/></route>
      <route src="b" dst="r" symmetrical="YES"><link_ctn id="br"/></route>
    </zone>
    <link id="wide" bandwidth="1GBps" latency="1ms"/>
    <zoneRoute src="flat" dst="site" gw_src="gate" gw_dst="r"><link_ctn id="wide"/></zoneRoute>
  </zone>
</platform>
