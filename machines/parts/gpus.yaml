# GPUs. Every figure is recalled from its maker's data sheet, and was not checked against one. The links of the H100, H800,
# A100, V100, RTX 3090, RTX 4090 and MI355X agree with NCCL's dumps of real nodes.
#
#   names      words of the name that a log prints, all of which must appear; the first entry that matches counts
#   ids        PCI device numbers, as in NCCL's topology file
#   memories   the sizes of memory in which it is sold, where they differ, each with its PCI device numbers or a word of its name
#   stands_for the `sm` or `gcn` of that file, where nothing says more
#   sm         compute capability; AMD's GPUs have none
#   flops      FP32 peak
#   links      the number of NVLinks or xGMI links, and the rate of one, each way
#   pcie       generation, with 16 lanes
#   c2c        the coherent link to a Grace CPU
#   msccl      RCCL runs MSCCL's all-pairs allreduce on a board of eight
#   geforce    the driver offers neither peer-to-peer access nor GPUDirect RDMA
#   usual, better, lesser   the machines that `check` guesses; `on` has the usual one for another network stack, and
#              `alone` for one GPU per node

gb300: {model: GB300, sm: 103, flops: 80e12, links: [18, 50GB/s], pcie: 6, c2c: 225GB/s, board: rack, usual: gb300-nvl72}
gb200: {model: GB200, ids: [2941], sm: 100, flops: 80e12, links: [18, 50GB/s], pcie: 5, c2c: 225GB/s, board: rack, usual: gb200-nvl72}
gh200: {model: GH200, ids: [2342], sm: 90, flops: 67e12, links: [18, 25GB/s], pcie: 5, c2c: 450GB/s, board: quad, usual: gh200-quad,
        alone: gh200, on: {slingshot: gh200-quad}, memories: {96GB: [2342, 120gb, 480gb], 144GB: [2348, 144g]}}
gb10: {model: GB10, stands_for: [121], sm: 121, flops: 31e12, pcie: 5, c2c: 300GB/s, usual: dgx-spark}
b300: {model: B300, stands_for: [103], sm: 103, flops: 75e12, links: [18, 50GB/s], pcie: 6, board: nvswitch, usual: dgx-b300}
b200: {model: B200, ids: [2901], stands_for: [100], sm: 100, flops: 75e12, links: [18, 50GB/s], pcie: 5, board: nvswitch, usual: dgx-b200,
       on: {efa: aws-p6-b200}}

h800-pcie: {model: H800-PCIe, sm: 90, flops: 51e12, links: [8, 25GB/s], pcie: 5, better: [pcie-bridged]}
h800: {model: H800, ids: [2324], sm: 90, flops: 67e12, links: [8, 25GB/s], pcie: 5, board: nvswitch, usual: dgx-h100}
h20: {model: H20, ids: [2329], sm: 90, flops: 44e12, links: [18, 25GB/s], pcie: 5, board: nvswitch, usual: dgx-h100,
      memories: {141GB: [h20-3e], 96GB: [2329]}}
h100-pcie: {model: H100-PCIe, ids: [2331], sm: 90, flops: 51e12, links: [12, 25GB/s], pcie: 5, better: [pcie-bridged]}
h100-nvl: {model: H100-NVL, ids: [2321], sm: 90, flops: 60e12, links: [12, 25GB/s], pcie: 5, better: [pcie-bridged]}
h200-nvl: {model: H200-NVL, sm: 90, flops: 60e12, links: [18, 25GB/s], pcie: 5, better: [pcie-bridged, hgx-h100-quad]}
h100: {model: H100, ids: [2330], stands_for: [90], sm: 90, flops: 67e12, links: [18, 25GB/s], pcie: 5, board: nvswitch, usual: dgx-h100,
       lesser: hgx-h100-quad, on: {efa: aws-p5, tcpx: gcp-a3-high, tcpxo: gcp-a3-mega}, memories: {64GB: [], 94GB: [2339]}}
h200: {model: H200, ids: [2335], sm: 90, flops: 67e12, links: [18, 25GB/s], pcie: 5, board: nvswitch, usual: dgx-h200,
       lesser: hgx-h100-quad, on: {efa: aws-p5}}

a800: {model: A800, names: [a800 sxm], sm: 80, flops: 19.5e12, links: [8, 25GB/s], pcie: 4, board: nvswitch, usual: dgx-a100,
       memories: {40GB: [], 80GB: [20f3]}}
a800-pcie: {model: A800, names: [a800], sm: 80, flops: 19.5e12, links: [8, 25GB/s], pcie: 4, better: [pcie-bridged],
            memories: {40GB: [], 80GB: [20f5]}}
a100-pcie: {model: A100, ids: [20b5, 20f1], sm: 80, flops: 19.5e12, links: [12, 25GB/s], pcie: 4, better: [pcie-bridged],
            memories: {40GB: [20f1], 80GB: [20b5]}}
a100: {model: A100, ids: [20b0, 20b2], stands_for: [80], sm: 80, flops: 19.5e12, links: [12, 25GB/s], pcie: 4, board: nvswitch,
       usual: dgx-a100, lesser: hgx-a100-quad, on: {efa: aws-p4d, slingshot: a100-quad}, memories: {40GB: [20b0], 64GB: [], 80GB: [20b2]}}

v100-pcie: {model: V100, names: [v100 pcie], ids: [1db4, 1db6], sm: 70, flops: 14e12, pcie: 3, memories: {16GB: [1db4], 32GB: [1db6]}}
v100-sxm3: {model: V100-32GB, sm: 70, flops: 15.7e12, links: [6, 25.78GB/s], pcie: 3, board: nvswitch, usual: dgx-2}
titan-v: {model: TITAN V, names: [titan], sm: 70, flops: 14.9e12, pcie: 3, geforce: true}
v100: {model: V100, ids: [1db1, 1db5], stands_for: [70], sm: 70, flops: 15.7e12, links: [6, 25.78GB/s], pcie: 3, board: quad,
       usual: v100-quad, better: [dgx-1], lesser: dgx-1, on: {efa: aws-p3dn}, memories: {16GB: [1db1], 32GB: [1db5]}}
p100-pcie: {model: P100, sm: 60, flops: 9.3e12, pcie: 3}
p100: {model: P100, stands_for: [60], sm: 60, flops: 10.6e12, links: [4, 20GB/s], pcie: 3, board: quad, usual: v100-quad}
p40: {model: P40, stands_for: [61], sm: 61, flops: 12e12, pcie: 3}
k80: {model: K80, stands_for: [37], sm: 37, flops: 4.4e12, pcie: 3}

l40s: {model: L40S, ids: [26b9], stands_for: [89], sm: 89, flops: 91.6e12, pcie: 4}
l40: {model: L40, sm: 89, flops: 90.5e12, pcie: 4}
l20: {model: L20, sm: 89, flops: 59.8e12, pcie: 4}
l4: {model: L4, ids: [27b8], sm: 89, flops: 30.3e12, pcie: 4}
a40: {model: A40, stands_for: [86], sm: 86, flops: 37.4e12, links: [4, 14.06GB/s], pcie: 4, better: [pcie-bridged]}
a30: {model: A30, sm: 80, flops: 10.3e12, links: [4, 25GB/s], pcie: 4, better: [pcie-bridged]}
a10: {model: A10, sm: 86, flops: 31.2e12, pcie: 4}
t4: {model: T4, ids: [1eb8], stands_for: [75], sm: 75, flops: 8.1e12, pcie: 3}

rtx-pro-6000: {model: RTX, names: [rtx pro, rtx 6000d], stands_for: [120], sm: 120, flops: 120e12, pcie: 5}
rtx-6000-ada: {model: RTX, names: [rtx ada], sm: 89, flops: 91.1e12, pcie: 4}
rtx-a6000: {model: RTX, names: [rtx a6000, rtx a5500, rtx a5000, rtx a4500], sm: 86, flops: 38.7e12, links: [4, 14.06GB/s], pcie: 4,
            better: [pcie-bridged]}
rtx-a4000: {model: RTX, names: [rtx a4000, rtx a2000], sm: 86, flops: 19.2e12, pcie: 4}
quadro-rtx: {model: RTX, sm: 75, flops: 16.3e12, links: [2, 25GB/s], pcie: 3, better: [pcie-bridged]}
rtx-5090: {model: RTX, names: [rtx 5090, rtx 5080, rtx 5070], ids: [2b85], sm: 120, flops: 105e12, pcie: 5, geforce: true}
rtx-4090: {model: RTX, names: [rtx 4090, rtx 4080, rtx 4070], ids: [2684], sm: 89, flops: 82.6e12, pcie: 4, geforce: true}
rtx-3090: {model: RTX, names: [rtx 3090, rtx 3080, rtx 3070, rtx 3060], ids: [2204], sm: 86, flops: 35.6e12, links: [4, 14.06GB/s], pcie: 4,
           geforce: true, better: [pcie-bridged]}
rtx-2080: {model: RTX, names: [rtx 2080, rtx 2070], sm: 75, flops: 13.4e12, pcie: 3, geforce: true}
gtx-1080: {model: GTX, names: [gtx 1080, gtx 1070], sm: 61, flops: 11.3e12, pcie: 3, geforce: true}

mi355x: {model: MI355X, names: [mi355, mi350, device 75a], ids: [75a0, 75a3], stands_for: [gfx950], flops: 157e12, links: [7, 76.8GB/s],
         pcie: 5, board: xgmi, usual: mi355x}
mi325x: {model: MI325X, names: [mi325], ids: [74a5], flops: 163e12, links: [7, 64GB/s], pcie: 5, board: xgmi, usual: mi300x,
         msccl: true}
mi300a: {model: MI300A, ids: [74a0], flops: 122e12, links: [6, 64GB/s], pcie: 5, board: xgmi-quad, usual: mi300a-quad}
mi300x: {model: MI300X, names: [mi300, mi308, device 74a1], ids: [74a1], stands_for: [gfx942], flops: 163e12, links: [7, 64GB/s], pcie: 5,
         board: xgmi, usual: mi300x, msccl: true}
mi250x: {model: MI250, names: [mi250, device 7408, device 740c], ids: [7408, 740c], stands_for: [gfx90a], flops: 24e12, links: [8, 50GB/s],
         pcie: 4, board: mi250x, usual: mi250x}
mi210: {model: MI210, names: [mi210, device 740f], ids: [740f], flops: 22.6e12, links: [3, 50GB/s], pcie: 4, better: [mi300a-quad]}
mi100: {model: MI100, names: [mi100, device 738c], ids: [738c], stands_for: [gfx908], flops: 23.1e12, links: [3, 46GB/s], pcie: 4,
        better: [mi300a-quad]}
radeon: {model: Radeon, flops: 61e12, pcie: 4}

# Any other card. Its PCIe rate comes from a dump or from --set pcie_bandwidth.
card: {model: "", names: [], sm: 86, flops: 30e12, pcie: 4}
