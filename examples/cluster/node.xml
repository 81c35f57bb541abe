<system version="1">
  <cpu numaid="0" arch="x86_64" vendor="GenuineIntel" familyid="6" modelid="143">
    <pci busid="0000:00:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:01:00.0" class="0x030200" device="0x2330" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="0" sm="90" gdr="1"><nvlink target="0000:f0:00.0" count="18" tclass="0x068000"/></gpu>
      </pci>
      <pci busid="0000:02:00.0" class="0x030200" device="0x2330" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="1" sm="90" gdr="1"><nvlink target="0000:f0:00.0" count="18" tclass="0x068000"/></gpu>
      </pci>
      <pci busid="0000:03:00.0" class="0x020700" link_speed="32.0 GT/s PCIe" link_width="16">
        <nic><net name="mlx5_0" dev="0" speed="400000" port="1" guid="0x1" gdr="1"/></nic>
      </pci>
    </pci>
    <pci busid="0000:10:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:11:00.0" class="0x030200" device="0x2330" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="2" sm="90" gdr="1"><nvlink target="0000:f0:00.0" count="18" tclass="0x068000"/></gpu>
      </pci>
      <pci busid="0000:12:00.0" class="0x030200" device="0x2330" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="3" sm="90" gdr="1"><nvlink target="0000:f0:00.0" count="18" tclass="0x068000"/></gpu>
      </pci>
      <pci busid="0000:13:00.0" class="0x020700" link_speed="32.0 GT/s PCIe" link_width="16">
        <nic><net name="mlx5_1" dev="1" speed="400000" port="1" guid="0x2" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
  <cpu numaid="1" arch="x86_64" vendor="GenuineIntel" familyid="6" modelid="143">
    <pci busid="0000:20:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:21:00.0" class="0x030200" device="0x2330" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="4" sm="90" gdr="1"><nvlink target="0000:f0:00.0" count="18" tclass="0x068000"/></gpu>
      </pci>
      <pci busid="0000:22:00.0" class="0x030200" device="0x2330" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="5" sm="90" gdr="1"><nvlink target="0000:f0:00.0" count="18" tclass="0x068000"/></gpu>
      </pci>
      <pci busid="0000:23:00.0" class="0x020700" link_speed="32.0 GT/s PCIe" link_width="16">
        <nic><net name="mlx5_2" dev="2" speed="400000" port="1" guid="0x3" gdr="1"/></nic>
      </pci>
    </pci>
    <pci busid="0000:30:00.0" class="0x060400" link_speed="32.0 GT/s PCIe" link_width="16">
      <pci busid="0000:31:00.0" class="0x030200" device="0x2330" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="6" sm="90" gdr="1"><nvlink target="0000:f0:00.0" count="18" tclass="0x068000"/></gpu>
      </pci>
      <pci busid="0000:32:00.0" class="0x030200" device="0x2330" link_speed="32.0 GT/s PCIe" link_width="16">
        <gpu dev="7" sm="90" gdr="1"><nvlink target="0000:f0:00.0" count="18" tclass="0x068000"/></gpu>
      </pci>
      <pci busid="0000:33:00.0" class="0x020700" link_speed="32.0 GT/s PCIe" link_width="16">
        <nic><net name="mlx5_3" dev="3" speed="400000" port="1" guid="0x4" gdr="1"/></nic>
      </pci>
    </pci>
  </cpu>
</system>
