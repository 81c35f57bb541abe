# The rate of one port, recalled from its maker's data sheet, and the network stack that it usually runs.
connectx-5: {rate: 100Gb/s, stack: infiniband}
connectx-6: {rate: 200Gb/s, stack: infiniband}
connectx-7: {rate: 400Gb/s, stack: infiniband}
connectx-8: {rate: 800Gb/s, stack: infiniband}
bluefield-3: {rate: 400Gb/s, stack: roce}
thor-2: {rate: 400Gb/s, stack: roce}
pollara: {rate: 400Gb/s, stack: roce}
cassini: {rate: 200Gb/s, stack: slingshot}
efa-100: {rate: 100Gb/s, stack: efa}
# The devices beside one GPU, which AWS's plugin offers to NCCL as one.
efa-400: {rate: 400Gb/s, stack: efa}
gvnic: {rate: 200Gb/s, stack: tcpxo}
ethernet: {rate: 100Gb/s, stack: sockets}
