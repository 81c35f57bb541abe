<platform version="4">
  <AS id="room" routing="Cluster">
    <cabinet id="c" prefix="c" suffix=".x" radical="1-3" speed="1Gf" bw="1GBps" lat="1us"/>
    <host id="h" speed="1Gf"/><link id="l" bandwidth="1GBps" sharing_policy="FULLDUPLEX"/>
    <host_link id="h" up="l_UP" down="l_DOWN"/><backbone id="b" bandwidth="2GBps" latency="1us"/>
  </AS>
</platform>
