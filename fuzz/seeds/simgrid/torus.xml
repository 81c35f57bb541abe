<platform version="4.1">
  <cluster id="c" prefix="n" suffix="" radical="0-11" speed="1Gf" bw="1GBps" lat="1us" topology="TORUS"
           topo_parameters="2,3,2"/>
</platform>
