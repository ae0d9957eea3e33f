"""NIXL from Python: rival.py TRANSPORT BYTES [METADATA ADDRESS].

Without the last two it is the target, and prints its metadata. With them it times the writes that each line of its
input asks for. It calls NIXL's compiled bindings, since nixl_agent is slower and its progress thread always spins.
"""
import base64
import sys
import time

import numpy
from nixl_cu12 import _bindings as nixl

transport, size, *target = sys.argv[1:]

# As Backplane configures its agents.
config = nixl.nixlAgentConfig()
config.useProgThread = True
config.pthrDelay = 100_000
config.syncMode = nixl.NIXL_THREAD_SYNC_STRICT
agent = nixl.nixlAgent("rival" if target else "target", config)
agent.createBackend("UCX", {"engine_config": "NET_DEVICES=lo" + (",TLS=^sm,SHM_DEVICES=" if transport == "TCP" else "")})

memory = numpy.ones(int(size) + 4096, numpy.uint8)
start = memory.ctypes.data + -memory.ctypes.data % 4096
agent.registerMem(nixl.nixlRegDList(nixl.DRAM_SEG, [(start, int(size), 0, "")]), [])


def ranges(address, blocks, block_bytes):
    return nixl.nixlXferDList(nixl.DRAM_SEG, [(address + 2 * i * block_bytes, block_bytes, 0) for i in range(blocks)])


def seconds_per_transfer(blocks, block_bytes, repeats):
    # Unlike Java, it builds its lists before the clock starts.
    local, remote = ranges(start, blocks, block_bytes), ranges(int(target[1]), blocks, block_bytes)
    began = time.perf_counter()
    for _ in range(repeats):
        request = agent.createXferReq(nixl.NIXL_WRITE, local, remote, "target", "", [])
        status = agent.postXferReq(request, "")
        while status == nixl.NIXL_IN_PROG:
            status = agent.getXferStatus(request)
        agent.releaseXferReq(request)
    return (time.perf_counter() - began) / repeats


if target:
    agent.loadRemoteMD(base64.b64decode(target[0]))
    for line in sys.stdin:
        print(seconds_per_transfer(*map(int, line.split())), flush=True)
else:
    print(base64.b64encode(agent.getLocalMD()).decode(), flush=True)
    sys.stdin.read()
