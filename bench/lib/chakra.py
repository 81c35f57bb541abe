"""Writes Chakra execution traces of a made-up training job."""
import json
from pathlib import Path
from typing import Union

COMPUTE, COLLECTIVE = 4, 7
ALLREDUCE, ALLGATHER, REDUCE_SCATTER = 0, 2, 7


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
