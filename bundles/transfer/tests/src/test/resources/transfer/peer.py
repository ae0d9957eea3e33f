"""NIXL's own Python agent, as a Java agent's peer.

It checks what Java wrote into its memory, reads Java's memory, and writes that back reversed.
"""
import base64
import sys
import time

import numpy
from nixl_cu12 import nixl_agent

SIZE = 1 << 20
agent = nixl_agent("python")
memory = numpy.zeros(SIZE, numpy.uint8)
agent.register_memory([(memory.ctypes.data, SIZE, 0, "")], "DRAM")
print(base64.b64encode(agent.get_agent_metadata()).decode(), flush=True)

metadata, address = input().split()
agent.add_remote_agent(base64.b64decode(metadata))
while not (arrived := agent.get_new_notifs()):
    time.sleep(0.01)
assert arrived == {"java": [b"written\0"]}, arrived
written = memory.copy()


def transfer(operation, notification):
    local = agent.get_xfer_descs([(memory.ctypes.data, SIZE, 0)], "DRAM")
    remote = agent.get_xfer_descs([(int(address), SIZE, 0)], "DRAM")
    handle = agent.initialize_xfer(operation, local, remote, "java", notification)
    state = agent.transfer(handle)
    while state == "PROC":
        time.sleep(0.001)
        state = agent.check_xfer_state(handle)
    assert state == "DONE", state
    handle.release()


memory[:] = 0
transfer("READ", b"")
assert written.any() and (memory == written).all()
memory[:] = written[::-1]
transfer("WRITE", b"reversed")
sys.stdin.read()
