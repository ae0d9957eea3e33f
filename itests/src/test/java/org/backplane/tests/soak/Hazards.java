package org.backplane.tests.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.backplane.api.BackplaneException;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.Modules;

/** What the host does to the process: the cache's disk fills, the peer dies, and a worker crashes. */
final class Hazards {
    private final Installation installation;
    private final Callers callers;
    private final Referee referee;
    private final Random random;
    private final SmallDisk disk;
    private final PeerJvm peer;
    private int rounds;

    Hazards(Installation installation, SmallDisk disk, PeerJvm peer, Callers callers, Referee referee, Random random) {
        this.installation = installation;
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
        if (rounds % 2 == 0) {
            referee.attempt(
                    "crashing a worker",
                    Excuse.all(Excuse.ofDeployed(Deployments.ISOLATED), Excuse.REFUSALS),
                    this::crashWorker);
        }
        rounds++;
    }

    private void crashWorker() throws InterruptedException {
        callers.wake(Set.of(Deployments.ISOLATED));
        Modules modules = installation.service(Modules.class);
        try (var _ = referee.open(Disturbance.CRASHED_WORKER, Set.of());
                KernelModule module = modules.module(Deployments.ISOLATED);
                KernelFunction length = module.function("length")) {
            try {
                length.call(0);
                throw new AssertionError("the kernel has read a null pointer, and returned");
            } catch (BackplaneException e) {
                if (!Excuse.isCrash(e)) {
                    throw e;
                }
            }
            referee.count("workers crashed");
            assertThat(length.call("four")).as("the call after a crash").isEqualTo(4L);
        }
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
