"""An sshd and a Slurm, each with keys of its own, inside a Network's namespaces."""
import contextlib
import os
import subprocess
import time

from commands import require, run


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"{what}: not within {seconds} s"
        time.sleep(0.05)


@contextlib.contextmanager
def daemon(words, log, **options):
    with open(log, "w") as output:
        process = subprocess.Popen([str(word) for word in words], stdin=subprocess.DEVNULL, stdout=output,
                                   stderr=output, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(30)


@contextlib.contextmanager
def sshd_on(nodes, folder):
    """Gives the path of a configuration file with which ssh logs in to these nodes as root."""
    require("/usr/sbin/sshd", "ssh", "ssh-keygen")
    for key in "host_key", "user_key":
        run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key])
    (folder / "known_hosts").write_text("* " + (folder / "host_key.pub").read_text())
    (folder / "sshd_config").write_text(
        f"HostKey {folder}/host_key\nAuthorizedKeysFile {folder}/user_key.pub\nStrictModes no\nUsePAM no\n"
        "PasswordAuthentication no\nKbdInteractiveAuthentication no\nPidFile none\nMaxStartups 100\n"
        f"SetEnv HOME={folder}\n")
    (folder / "ssh_config").write_text(
        f"IdentityFile {folder}/user_key\nIdentitiesOnly yes\nIdentityAgent none\nConnectTimeout 5\n"
        f"UserKnownHostsFile {folder}/known_hosts\nKexAlgorithms curve25519-sha256\n")
    with contextlib.ExitStack() as stack:
        for node in nodes:
            log = folder / f"sshd-{node.name}.log"
            # `ip netns exec` gives it mounts of its own.
            script = 'mount -t tmpfs none /run && mkdir /run/sshd && exec /usr/sbin/sshd -D -e -f "$0"'
            stack.enter_context(daemon(node.command("sh", "-c", script, folder / "sshd_config"), log))
            wait_until(lambda: "Server listening" in log.read_text(), f"sshd on {node.name}")
        yield folder / "ssh_config"


@contextlib.contextmanager
def slurm_on(nodes, folder, gpus=0, topology=""):
    """Gives the environment with which Slurm's commands, run on the first of these nodes, reach its daemons. Each node
    has `gpus` stand-in GPUs, which are links to /dev/null. `topology` is the text of topology.conf."""
    node = nodes[0]
    require("/usr/sbin/munged", "/usr/sbin/slurmctld", "/usr/sbin/slurmd", "srun", "sinfo")
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    gres = f" Gres=gpu:{gpus}" if gpus else ""
    node_lines = "\n".join(f"NodeName={one.name} NodeAddr={one.address} CPUs=4{gres}" for one in nodes)
    (folder / "slurm.conf").write_text(f"""ClusterName=test
SlurmctldHost={node.name}({node.address})
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
TmpFS={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
KillWait=1
SchedulerParameters=sched_min_interval=0
{"GresTypes=gpu" if gpus else ""}
{"TopologyPlugin=topology/tree" if topology else ""}
{node_lines}
PartitionName=all Nodes=ALL Default=YES
""")
    (folder / "topology.conf").write_text(topology)
    for gpu in range(gpus):
        (folder / f"gpu{gpu}").symlink_to("/dev/null")
    (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-{gpus - 1}]\n" if gpus else "")
    # Version 2's plugin would move slurmd to a control group of its own; version 1's does nothing until it is used.
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    environment = os.environ | {"SLURM_CONF": str(folder / "slurm.conf")}
    munged = ["/usr/sbin/munged", "--foreground", "--force", f"--origin={node.address}",
              *(f"--{option}={folder}/munge.{name}"
                for option, name in (("socket", "socket"), ("key-file", "key"), ("pid-file", "pid"),
                                     ("seed-file", "seed")))]
    with contextlib.ExitStack() as stack:
        stack.enter_context(daemon(node.command(*munged), folder / "munged.log"))
        wait_until((folder / "munge.socket").exists, "munged")
        for name, host in ("slurmctld", node), *(("slurmd", one) for one in nodes):
            log = folder / f"{name}-{host.name}.log"
            stack.enter_context(daemon(host.command(f"/usr/sbin/{name}", "-D"), log, env=environment, cwd=folder))
            wait_until(lambda: "started on" in log.read_text(), name)
        states = node.command("sinfo", "--Node", "--noheader", "--format=%T")
        wait_until(lambda: run(states, None, env=environment).stdout.split() == ["idle"] * len(nodes), "idle nodes")
        yield environment
