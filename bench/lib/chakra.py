"""Writes Chakra execution traces of a made-up training job, and reads those of the reference data."""
import functools
import gzip
import itertools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Union

COMPUTE, SEND, RECEIVE, COLLECTIVE = 4, 5, 6, 7
ALLREDUCE, ALLGATHER, ALLTOALL, REDUCE_SCATTER = 0, 2, 6, 7


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number: int, value: Union[int, bytes]) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def node(number: int, name: str, kind: int, after: list[int], **attributes: Union[int, bytes]) -> bytes:
    message = field(1, number) + field(2, name.encode()) + field(3, kind) + field(5, b"".join(map(varint, after)))
    for key, value in attributes.items():
        message += field(10, field(1, key.encode()) + field(9 if isinstance(value, int) else 29, value))
    return varint(len(message)) + message


def rank_trace(tensor_group: str, data_group: str, layers: int) -> bytes:
    """Seven nodes for each layer: forward and backward, each between two tensor-parallel calls, and a reduction."""
    nodes: list[bytes] = []
    last: list[int] = []

    def add(name: str, kind: int, **attributes: Union[int, bytes]) -> list[int]:
        nodes.append(node(len(nodes), name, kind, last, **attributes))
        return [len(nodes) - 1]

    tensor, data = tensor_group.encode(), data_group.encode()
    for direction, work in (("forward", 1), ("backward", 2)):
        for layer in range(layers):
            last = add(f"gather {layer}", COLLECTIVE, comm_type=ALLGATHER, comm_size=4 << 20, pg_name=tensor)
            last = add(f"{direction} {layer}", COMPUTE, num_ops=work * 2 * 10**11, tensor_size=work << 27)
            last = add(f"scatter {layer}", COLLECTIVE, comm_type=REDUCE_SCATTER, comm_size=32 << 20, pg_name=tensor)
            if direction == "backward":
                add(f"reduce {layer}", COLLECTIVE, comm_type=ALLREDUCE, comm_size=48 << 20, pg_name=data)
    metadata = field(1, b"1.0.0")
    return varint(len(metadata)) + metadata + b"".join(nodes)


def write_job(folder: Path, tensor: int, data: int, layers: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    ranks = range(tensor * data)
    groups = {f"tensor {at}": list(ranks[at * tensor:(at + 1) * tensor]) for at in range(data)}
    groups.update({f"data {at}": list(ranks[at::tensor]) for at in range(tensor)})
    (folder / "groups.json").write_text(json.dumps(groups) + "\n")
    for rank in ranks:
        (folder / f"job.{rank}.et").write_bytes(rank_trace(f"tensor {rank // tensor}", f"data {rank % tensor}", layers))


@dataclass
class Node:
    id: int
    kind: int
    after: set[int]
    attributes: dict[str, Any]  # only integers and strings


def next_varint(stream: Iterator[int]) -> int:
    """-1 at the end."""
    low = next(stream, -1)
    return low if low < 128 else low & 127 | next_varint(stream) << 7


def fields_of(message: bytes) -> Iterator[tuple[int, Any]]:
    stream = iter(message)
    while (key := next_varint(stream)) >= 0:
        value = {1: 8, 5: 4}.get(key & 7) or next_varint(stream)
        yield key >> 3, bytes(itertools.islice(stream, value)) if key & 7 else value


def read_node(message: bytes) -> Node:
    fields = list(fields_of(message))
    read = Node(dict(fields).get(1, 0), dict(fields)[3], set(), {})
    for number, value in fields:
        if number in (4, 5):
            read.after.update(iter(functools.partial(next_varint, iter(value)), -1))
        elif number == 10:
            attribute = dict(fields_of(value))
            name = attribute.pop(1).decode()
            given = next(iter(attribute.values()), 0)
            read.attributes[name] = given.decode(errors="replace") if isinstance(given, bytes) else given
    return read


@functools.cache
def read_job(prefix: Path) -> list[list[Node]]:
    """Each rank's nodes."""
    ranks = []
    for path in sorted(prefix.parent.glob(f"{prefix.name}.*.et*"), key=lambda path: int(path.name.split(".")[1])):
        stream = iter(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
        messages = [bytes(itertools.islice(stream, size)) for size in iter(functools.partial(next_varint, stream), -1)]
        ranks.append([read_node(message) for message in messages[1:]])
    return ranks
