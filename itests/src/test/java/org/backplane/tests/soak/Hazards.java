package org.backplane.tests.soak;

import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.Set;

/** What the host does to the process: the cache's disk fills, and the peer dies. */
final class Hazards {
    private final Callers callers;
    private final Referee referee;
    private final Random random;
    private final SmallDisk disk;
    private final PeerJvm peer;
    private int rounds;

    Hazards(SmallDisk disk, PeerJvm peer, Callers callers, Referee referee, Random random) {
        this.callers = callers;
        this.disk = disk;
        this.peer = peer;
        this.referee = referee;
        this.random = random;
    }

    void round() {
        Workload.linger(random, 1000);
        // Never in the first round, in which the pool's files are probed.
        if (rounds % 4 == 1 && disk.isMounted()) {
            referee.attempt("filling the disk", List.of(), this::fillDisk);
        }
        if (rounds % 10 == 0) {
            referee.attempt("killing the peer", List.of(), this::killPeer);
        }
        rounds++;
    }

    private void fillDisk() throws IOException {
        // With a little left, a write fails halfway.
        int bytesLeft = random.nextBoolean() ? 0 : random.nextInt(32 << 10);
        try (var _ = referee.open(Disturbance.FULL_DISK, Set.of());
                var _ = disk.fill(bytesLeft)) {
            referee.count("times that the cache's disk was full");
            callers.wake(Set.of("kernels"));
            Workload.linger(random, 1200);
        }
    }

    private void killPeer() throws IOException {
        callers.wake(Set.of(PeerJvm.SUBJECT));
        Workload.linger(random, 300);
        try (var _ = referee.open(Disturbance.KILLED_PEER, Set.of())) {
            peer.close();
        }
        referee.count("peers killed");
        peer.start();
    }
}
