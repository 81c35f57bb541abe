"""A scan with Open MPI over TCP, on namespaces of which one has a throttled link."""
from daemons import sshd_on
from plans import Workplace, assert_nothing_is_left, launcher_keys


def test_a_scan_names_the_throttled_node(network, openmpi4, tmp_path):
    net = network(4)
    net.throttle(net.nodes[2], "20mbit")
    place = Workplace(tmp_path, net.head)
    with sshd_on(net.nodes, tmp_path) as config:
        place.write({
            "format": 1, "hosts": [{"name": node.name, "addr": node.address} for node in net.nodes],
            "ssh": {"options": ["-F", str(config)]}, **launcher_keys(openmpi4), "timeout": "60s",
            "launcher_options": "--bind-to none",
            "env": {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,tcp", "OMPI_MCA_mpi_yield_when_idle": 1},
            "benchmark": {"tool": "ringside-bench", "collectives": "alltoall", "sizes": "1M", "warmup": 0,
                          "iterations": 1, "arguments": "-N 2"},
            # These nodes share a few cores, so that good pairs differ far more than real ones do.
            "topologies": {"ranks_per_node": 1}, "scan": {"tolerance": "95%", "parallel": 1}})
        result = place.run(status=1)
        assert_nothing_is_left(net.head, *net.nodes)
    [error] = [one for one in result["findings"] if one["severity"] == "error"]
    assert error["code"] == "slow-node" and result["blamed"]["hosts"] == ["node3"]
    hosts = [case["hosts"] for case in result["cases"]]
    assert hosts[:4] == [[node.name] for node in net.nodes]
    assert all(len({*hosts[i], *hosts[i + 1]}) == 4 for i in (4, 6, 8))
    assert len(hosts) >= 12 and all("node3" in case["hosts"] for case in result["cases"] if case["verdict"] == "fail")
