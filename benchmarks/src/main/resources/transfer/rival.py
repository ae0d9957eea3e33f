"""NIXL from Python, for TransferBenchmark.

rival.py target TRANSPORT BYTES CORE prints its metadata, and is written to until its input ends.
rival.py writer TRANSPORT FILE CORE METADATA ADDRESS times the turn that each line of its input asks for.
NIXL's own threads run on CORE.

It calls NIXL's compiled bindings, since nixl_agent is slower and its progress thread always spins.
"""
import base64
import ctypes
import functools
import mmap
import os
import sys
import time

from nixl_cu12 import _bindings as nixl


def start_agent(name, transport, memory, core):
    """Returns an agent that is configured as Backplane's are, and the address of its memory."""
    own_cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {int(core)})
    config = nixl.nixlAgentConfig()
    config.useProgThread = True
    config.pthrDelay = 100_000
    config.syncMode = nixl.NIXL_THREAD_SYNC_STRICT
    agent = nixl.nixlAgent(name, config)
    settings = "NET_DEVICES=lo" + (",TLS=^sm,SHM_DEVICES=" if transport == "TCP" else "")
    agent.createBackend("UCX", {"engine_config": settings})
    os.sched_setaffinity(0, own_cores)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    agent.registerMem(nixl.nixlRegDList(nixl.DRAM_SEG, [(address, len(memory), 0, "")]), [])
    return agent, address


def target(transport, size, core):
    memory = mmap.mmap(-1, int(size), mmap.MAP_PRIVATE | mmap.MAP_POPULATE)
    agent, _ = start_agent("target", transport, memory, core)
    print(base64.b64encode(agent.getLocalMD()).decode(), flush=True)
    sys.stdin.read()


@functools.cache
def ranges(address, place, blocks, block_bytes):
    numbers = range(place * blocks, (place + 1) * blocks)
    return nixl.nixlXferDList(nixl.DRAM_SEG, [(address + 2 * n * block_bytes, block_bytes, 0) for n in numbers])


def write_each(agent, writes):
    for local, remote in writes:
        request = agent.createXferReq(nixl.NIXL_WRITE, local, remote, "target", "", [])
        status = agent.postXferReq(request, "")
        while status == nixl.NIXL_IN_PROG:
            status = agent.getXferStatus(request)
        agent.releaseXferReq(request)


def writer(transport, file, core, metadata, remote_address):
    with open(file, "r+b") as source:
        memory = mmap.mmap(source.fileno(), 0)
    agent, local_address = start_agent("python", transport, memory, core)
    agent.loadRemoteMD(base64.b64decode(metadata))
    jvm_clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(os.getppid(), ctypes.byref(jvm_clock)) != 0:
        sys.exit("cannot read the JVM's processor time")
    for line in sys.stdin:
        blocks, block_bytes, places, count = map(int, line.split())
        # Unlike Java, it builds its lists before the clock starts.
        writes = [
            [ranges(address, index % places, blocks, block_bytes) for address in (local_address, int(remote_address))]
            for index in range(count)
        ]
        jvm_began = time.clock_gettime_ns(jvm_clock.value)
        began = time.perf_counter_ns()
        write_each(agent, writes)
        took = time.perf_counter_ns() - began
        # The JVM shares this core, and what its threads do between Java's turns must not count against Python.
        print(took - (time.clock_gettime_ns(jvm_clock.value) - jvm_began), flush=True)


{"target": target, "writer": writer}[sys.argv[1]](*sys.argv[2:])
