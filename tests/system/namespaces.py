"""Stand-ins for a cluster's nodes: network namespaces on a bridge, with no route to anything else."""
import os
import secrets
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Node:
    name: str  # its host name
    address: str
    namespace: str

    def command(self, *words):
        """The words that run a command on this node, under its host name."""
        return ["ip", "netns", "exec", self.namespace, "unshare", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"',
                self.name, *map(str, words)]


class Network:
    """`nodes` are node1 at 10.77.0.1 and so on, each with an eth0. The bridge is the eth0 of `head`, where launchers
    run. Needs root. Use it in a `with` statement."""

    subnet = "10.77.0.0/24"

    def __init__(self, count, folder):
        stem = f"ringside-{os.getpid()}-{secrets.token_hex(2)}"
        self.head = Node("head", "10.77.0.254", f"{stem}-head")
        self.nodes = [Node(f"node{i}", f"10.77.0.{i}", f"{stem}-{i}") for i in range(1, count + 1)]
        # Takes the place of ssh for a launcher: `agent [-OPTION...] ADDRESS WORD...`.
        self.agent = Path(folder) / f"{stem}-agent"
        self._made = []

    def __enter__(self):
        try:
            self._build()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        while self._made:
            subprocess.run(["ip", "netns", "delete", self._made.pop()], check=True)

    def throttle(self, node, rate, burst="16kb"):
        """Limits both directions of a node's link to a rate in tc's units, such as 100mbit."""
        for namespace, device in (node.namespace, "eth0"), (self.head.namespace, node.name):
            subprocess.run(["tc", "-n", namespace, "qdisc", "replace", "dev", device, "root", "tbf", "rate", rate,
                            "burst", burst, "latency", "200ms"], check=True)

    def _build(self):
        def ip(node, words):
            subprocess.run(["ip", "-n", node.namespace, *words.split()], check=True)

        for node in self.head, *self.nodes:
            subprocess.run(["ip", "netns", "add", node.namespace], check=True)
            self._made.append(node.namespace)
            if node is self.head:
                ip(node, "link add eth0 type bridge")
            else:
                ip(self.head, f"link add {node.name} type veth peer name eth0 netns {node.namespace}")
                ip(self.head, f"link set {node.name} master eth0 up")
            ip(node, f"address add {node.address}/24 dev eth0")
            ip(node, "link set eth0 up")
            ip(node, "link set lo up")
        cases = "".join(f"  {node.address} | {node.name}) space={node.namespace} name={node.name} ;;\n"
                        for node in self.nodes)
        self.agent.write_text(
            '#!/bin/sh\nwhile [ "${1#-}" != "$1" ]; do shift; done\n'
            f'case $1 in\n{cases}  *) echo "no route to host $1" >&2; exit 255 ;;\nesac\nshift\n'
            'exec ip netns exec "$space" unshare --uts sh -c "hostname $name && $*"\n')
        self.agent.chmod(0o755)
