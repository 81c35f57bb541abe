"""Random traces that SimGrid can replay and whose time doesn't depend on the order of simultaneous events."""

TYPES = [0, 1, 2, 3, 4, 5, 6, 14, 27]


class TraceWriter:
    """Each phase leaves no request pending, so any sequence of them is free of deadlock."""

    def __init__(self, rng, ranks):
        self.rng = rng
        self.ranks = ranks
        init = rng.choice(["init", "init 1"])
        self.programs = [[init] for _ in range(ranks)]

    def add(self, rank, *words):
        self.programs[rank].append(" ".join(str(word) for word in words if word != ""))

    def everyone(self, *words):
        for rank in range(self.ranks):
            self.add(rank, *words)

    def count(self):
        return self.rng.choice([0, 1, 241, 65535, 65536] + [int(2 ** self.rng.uniform(1, 17)) for _ in range(12)])

    def counts(self):
        return [self.count() for _ in range(self.ranks)]

    def type(self):
        return self.rng.choice(TYPES + [""] * 4)

    def work(self):
        for rank in range(self.ranks):
            if self.rng.random() < 0.8:
                self.add(rank, "compute", f"{self.rng.uniform(1e4, 5e6):.5g}")
            else:
                self.add(rank, "sleep", f"{self.rng.uniform(1e-5, 3e-3):.5g}")
            self.add(rank, self.rng.choice([f"comm_size {self.ranks}", "comm_dup", "comm_split", "location a.c 7"]))

    def blocking(self):
        for _ in range(self.ranks):
            source, target = self.rng.sample(range(self.ranks), 2)
            message = self.rng.randint(0, 3), self.count(), self.type()
            self.add(source, "send", target, *message)
            self.add(target, "recv", source, *message)

    def non_blocking(self):
        posts = [[] for _ in range(self.ranks)]
        for _ in range(2 * self.ranks):
            source, target, tag = (self.rng.randrange(limit) for limit in (self.ranks, self.ranks, 3))
            message = tag, self.count(), self.type()
            self.add(source, "isend", target, *message)
            self.add(target, "irecv", source, *message)
            posts[source].append((source, target, tag))
            posts[target].append((source, target, tag))
        self.work()
        for rank, keys in enumerate(posts):
            waited = self.rng.sample(keys, self.rng.randint(0, len(keys)))
            for key in waited:
                self.add(rank, "wait", *key)
            if len(waited) < len(keys):
                self.add(rank, "waitall")

    def shift(self):
        step, count, datatype = self.rng.randrange(self.ranks), self.count(), self.rng.choice(TYPES)
        for rank in range(self.ranks):
            self.add(rank, "sendRecv", count, (rank + step) % self.ranks, count, (rank - step) % self.ranks,
                     datatype, datatype)

    def polling(self):
        """One rank polls at a time, since SimGrid counts the failed polls of all ranks together."""
        source, target = self.rng.sample(range(self.ranks), 2)
        count = self.count()
        self.everyone("barrier")
        self.add(source, "compute", self.rng.randint(10**5, 10**7))
        self.add(source, "send", target, 9, count, 6)
        kind = self.rng.choice(["test", "recv", "irecv"])
        if kind == "test":
            self.add(target, "irecv", source, 9, count, 6)
            for _ in range(self.rng.randint(1, 12)):
                self.add(target, "test", source, target, 9)
        else:
            self.add(target, kind, source, 9, -1, 6)
        self.add(target, "waitall")
        self.everyone("barrier")

    def wildcards(self):
        source, target = self.rng.sample(range(self.ranks), 2)
        count = self.count()
        self.everyone("barrier")
        self.add(source, "send", target, 7, count)
        self.add(source, "send", -666, 7, count)
        self.add(target, self.rng.choice(["recv", "irecv"]), *self.rng.choice([(-555, 7), (source, -444)]), count)
        self.add(target, "waitall")
        self.everyone("barrier")

    def uniform_collective(self):
        count, root, datatype = self.count(), self.rng.randrange(self.ranks), self.type()
        flops = self.rng.choice([0, 300000])
        self.everyone(*self.rng.choice([
            ["barrier"],
            ["bcast", count, root, datatype],
            ["reduce", count, flops, root, datatype],
            ["allreduce", count, flops, datatype],
            ["allreduce", count, flops, datatype],
            [self.rng.choice(["scan", "exscan"]), count, flops, datatype],
            ["alltoall", count + 1, count + 1, datatype, datatype],
            ["allgather", count, count, datatype, datatype],
            [self.rng.choice(["gather", "scatter"]), count, count, root, datatype, datatype],
            ["reducescatter", *self.rng.choice([[count] * self.ranks, self.counts(),
                                                [150000 + count for count in self.counts()]]), flops, datatype],
        ]))

    def varying_collective(self):
        rows = [self.counts() for _ in range(self.ranks)]
        root, types = self.rng.randrange(self.ranks), [self.type()] * 2
        kind = self.rng.randrange(4)
        for rank, row in enumerate(rows):
            column = [other[rank] for other in rows]
            self.add(rank, *[
                ["gatherv", rows[0][rank], *rows[0], root],
                ["scatterv", *rows[0], rows[0][rank], root],
                ["allgatherv", rows[0][rank], *rows[0]],
                ["alltoallv", sum(row), *row, sum(column), *column],
            ][kind], *types)


def random_trace(rng, ranks):
    """Each rank's lines."""
    writer = TraceWriter(rng, ranks)
    phases = [writer.work, writer.blocking, writer.non_blocking, writer.shift, writer.polling, writer.wildcards]
    phases += [writer.uniform_collective] * 5 + [writer.varying_collective] * 2
    for _ in range(rng.randint(2, 8)):
        rng.choice(phases)()
    # SimGrid aborts on a send to a rank that has ended.
    writer.everyone("barrier")
    writer.everyone("finalize")
    return [[f"{rank} {line}\n" for line in program] for rank, program in enumerate(writer.programs)]
