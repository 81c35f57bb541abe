"""Random SimGrid platforms and options, for the differential test."""
import itertools
import math
import re


def bandwidth(rng):
    return f"{rng.uniform(40, 900):.3f}{rng.choice(['MBps', 'MBps', 'MiBps', 'Mbps'])}"


def latency(rng):
    return f"{rng.uniform(1, 200):.3f}{rng.choice(['us', 'us', 'us', '0ns'])}"


def speed(rng):
    return f"{rng.uniform(0.5, 5):.3f}{rng.choice(['Gf', 'gigaflops'])}"


def shape(rng, topology):
    """The topo_parameters, the number of hosts, and whether SimGrid takes limiters on it."""
    if topology == "TORUS":
        sizes = [rng.randint(2, 5) for _ in range(rng.randint(1, 3))]
        return ",".join(map(str, sizes)), math.prod(sizes), True
    if topology == "FAT_TREE":
        levels = rng.randint(1, 3)
        down, up, parallel = ([rng.randint(least, most) for _ in range(levels)]
                              for least, most in ((2, 4), (1, 3), (1, 3)))
        switches = sum(math.prod(up[:level]) * math.prod(down[level:]) for level in range(1, levels + 1))
        parameters = ";".join(",".join(map(str, group)) for group in ([levels], down, up, parallel))
        return parameters, math.prod(down), switches <= math.prod(down)
    if topology == "DRAGONFLY":
        routers = rng.randint(2, 4)
        sizes = [rng.randint(1, routers), rng.randint(1, 3), routers]
        hosts = rng.randint(1, 2)
        return "".join(f"{size},{rng.randint(1, 3)};" for size in sizes) + str(hosts), math.prod(sizes) * hosts, True
    return "", rng.randint(2, 12), True


def cluster(rng, name, topology):
    """Each kind of zone gives its XML, its hosts and a gateway."""
    parameters, count, takes_limiters = shape(rng, topology)
    gap = rng.randint(0, 5)
    numbers = [0] + list(range(1 + gap, count + gap))
    hosts = [f"{name}-{number}.x" for number in numbers]
    xml = (f'<cluster id="{name}" prefix="{name}-" suffix=".x" radical="0,{numbers[1]}-{numbers[-1]}" '
           f'speed="{speed(rng)}" core="{rng.choice([1, 1, 2])}" bw="{bandwidth(rng)}" lat="{latency(rng)}" '
           f'sharing_policy="{rng.choice(["SPLITDUPLEX", "SPLITDUPLEX", "SHARED", "FATPIPE"])}"')
    if parameters:
        xml += f' topology="{topology}" topo_parameters="{parameters}"'
    elif rng.random() < 0.6:
        xml += (f' bb_bw="{bandwidth(rng)}" bb_lat="{latency(rng)}"'
                f' bb_sharing_policy="{rng.choice(["SHARED", "FATPIPE"])}"')
    if topology == "TORUS" or rng.random() < 0.5:
        xml += f' loopback_bw="{bandwidth(rng)}" loopback_lat="{rng.choice(["0", latency(rng)])}"'
    if takes_limiters and rng.random() < 0.4:
        xml += f' limiter_link="{bandwidth(rng)}"'
    return xml + "/>\n", hosts, hosts[-1] if parameters else f"{name}-{name}_router.x"


class Links:
    """A pool of links for routes to choose from."""

    def __init__(self, rng, name, count):
        self.rng = rng
        self.policies = {f"{name}-l{i}": rng.choice(["SHARED", "SHARED", "SPLITDUPLEX", "FATPIPE"])
                         for i in range(count)}
        self.xml = "".join(f'<link id="{link}" bandwidth="{bandwidth(rng)}" latency="{latency(rng)}" '
                           f'sharing_policy="{policy}"/>\n' for link, policy in self.policies.items())

    def some(self):
        chosen = self.rng.sample(sorted(self.policies), self.rng.choice([1, 1, 2]))
        return "".join(f'<link_ctn id="{link}" direction="{self.rng.choice(["UP", "DOWN"])}"/>'
                       if self.policies[link] == "SPLITDUPLEX" else f'<link_ctn id="{link}"/>' for link in chosen)


def joined_pairs(rng, members, routing):
    if routing == "Full":
        return list(itertools.combinations(members, 2))
    order = rng.sample(members, len(members))
    pairs = {tuple(sorted((member, rng.choice(order[:i])))) for i, member in enumerate(order) if i > 0}
    pairs |= {tuple(sorted(rng.sample(members, 2))) for _ in members}
    return rng.sample(sorted(pairs), len(pairs))


def graph_zone(rng, name, routing):
    hosts = [f"{name}-h{i}" for i in range(rng.randint(2, 6))]
    routers = [f"{name}-r{i}" for i in range(rng.randint(1, 3))]
    links = Links(rng, name, rng.randint(3, 12))
    xml = f'<zone id="{name}" routing="{routing}">\n'
    for host in hosts:
        xml += (f'<host id="{host}" speed="{speed(rng)},{speed(rng)}" pstate="{rng.randint(0, 1)}" '
                f'core="{rng.choice([1, 1, 3])}"/>\n')
    xml += "".join(f'<router id="{router}"/>\n' for router in routers) + links.xml
    for a, b in joined_pairs(rng, hosts + routers, routing):
        if rng.random() < 0.8:
            xml += f'<route src="{a}" dst="{b}">{links.some()}</route>\n'
        else:
            for source, target in ((a, b), (b, a)):
                xml += f'<route src="{source}" dst="{target}" symmetrical="NO">{links.some()}</route>\n'
    if routing == "Full":
        xml += f'<route src="{hosts[0]}" dst="{hosts[0]}" symmetrical="NO">{links.some()}</route>\n'
    return xml + "</zone>\n", hosts, routers[0]


def star_zone(rng, name):
    xml = f'<zone id="{name}" routing="Cluster">\n'
    if rng.random() < 0.5:
        hosts = [f"{name}-c{i}" for i in range(4)]
        xml += (f'<cabinet id="{name}-cabinet" prefix="{name}-c" suffix="" radical="0-3" speed="{speed(rng)}" '
                f'bw="{bandwidth(rng)}" lat="{latency(rng)}"/>\n<router id="{name}-r"/>\n')
    else:
        hosts = [f"{name}-h{i}" for i in range(3)]
        xml += f'<router id="{name}-r"/>\n'
        for host in hosts:
            policy, up, down = rng.choice([("SHARED", "", ""), ("SPLITDUPLEX", "_UP", "_DOWN")])
            xml += (f'<host id="{host}" speed="{speed(rng)}"/><link id="{host}-l" bandwidth="{bandwidth(rng)}" '
                    f'latency="{latency(rng)}" sharing_policy="{policy}"/>'
                    f'<host_link id="{host}" up="{host}-l{up}" down="{host}-l{down}"/>\n')
    if rng.random() < 0.7:
        xml += f'<backbone id="{name}-bb" bandwidth="{bandwidth(rng)}" latency="{latency(rng)}"/>\n'
    return xml + "</zone>\n", hosts, f"{name}-r"


def nested_zone(rng, name, depth):
    kinds = LEAF_KINDS + (["nested"] if depth == 0 else [])
    children = {f"{name}{i}": zone(rng, f"{name}{i}", rng.choice(kinds), depth + 1) for i in range(rng.randint(2, 4))}
    routing = rng.choice(["Full", "Floyd"])
    links = Links(rng, name, 4)
    xml = f'<zone id="{name}" routing="{routing}">\n' + "".join(child[0] for child in children.values()) + links.xml
    for pair in joined_pairs(rng, sorted(children), routing):
        gateways = [rng.choice([children[child][2], children[child][1][0]]) for child in pair]
        xml += (f'<zoneRoute src="{pair[0]}" dst="{pair[1]}" gw_src="{gateways[0]}" gw_dst="{gateways[1]}">'
                f'{links.some()}</zoneRoute>\n')
    return xml + "</zone>\n", [host for child in children.values() for host in child[1]], children[f"{name}0"][2]


LEAF_KINDS = ["FLAT", "TORUS", "FAT_TREE", "DRAGONFLY", "Full", "Floyd", "Dijkstra", "Cluster"]
KINDS = LEAF_KINDS + ["nested"]


def zone(rng, name, kind, depth=0):
    if kind == "nested":
        return nested_zone(rng, name, depth)
    if kind == "Cluster":
        return star_zone(rng, name)
    return cluster(rng, name, kind) if kind.isupper() else graph_zone(rng, name, kind)


def random_platform(rng, kind):
    """The platform file and its hosts."""
    xml, hosts, _ = zone(rng, "z", kind)
    config = f'<config><prop id="network/TCP-gamma" value="{rng.randint(9000, 90000)}"/></config>\n'
    return ('<?xml version="1.0"?>\n<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">\n'
            f'<platform version="4.1">\n{config if rng.random() < 0.2 else ""}{xml}</platform>\n'), hosts


def random_options(rng, ranks):
    def overhead():
        return ";".join(f"{size}:{rng.uniform(1e-6, 2e-4):.3g}:{rng.uniform(1e-10, 1e-8):.3g}" for size in (10, 1420))

    def factors():
        return ";".join(f"{size}:{rng.uniform(0.4, 3):.3f}" for size in (30000, 100, 2000))

    model = rng.choice(["SMPI", "SMPI", "LV08", "CM02"])
    rare = {
        "network/crosstraffic": "no",
        "network/TCP-gamma": rng.choice([0, 20000]),
        "network/weight-S": rng.randint(0, 50000),
        "network/loopback-bw": rng.randint(10**8, 10**9),
        "network/loopback-lat": "3e-6",
        "network/latency-factor": 2.5,
        "network/bandwidth-factor": 0.8,
        "smpi/lat-factor": factors(),
        "smpi/bw-factor": factors(),
        "smpi/os": overhead(),
        "smpi/ois": overhead(),
        "smpi/or": overhead(),
        "smpi/test": 3e-5,
        "smpi/iprobe": 2e-5,
        "smpi/finalization-barrier": "yes",
        "smpi/send-is-detached-thresh": rng.choice([2000, 200000]),
        "smpi/async-small-thresh": 2000,
    }
    algorithms = {
        "smpi/alltoall": ["basic_linear", "ring", "bruck"] + (["pair"] if ranks & (ranks - 1) == 0 else []),
        "smpi/allgather": ["ring", "bruck"],
        "smpi/allreduce": ["redbcast", "lr", "rdb"],
        "smpi/bcast": ["binomial_tree", "flattree"],
    }
    options = {key: value for key, value in rare.items() if rng.random() < 0.15}
    # SimGrid 3.32 heeds one pair of names under each model, while Ringside applies both, as 3.34 and later do.
    unheeded = "network" if model == "SMPI" else "smpi"
    options = {key: value for key, value in options.items() if not re.match(rf"{unheeded}/\w+-factor", key)}
    options |= {key: rng.choice(names) for key, names in algorithms.items() if rng.random() < 0.5}
    return [f"network/model:{model}"] + [f"{key}:{value}" for key, value in options.items()]
