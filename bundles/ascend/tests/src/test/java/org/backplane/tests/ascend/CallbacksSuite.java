package org.backplane.tests.ascend;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.backplane.tests.ascend.CannStandIn.awaitRequests;
import static org.backplane.tests.ascend.CannStandIn.post;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.backplane.api.BackendRetiredException;
import org.backplane.ascend.HcclResources;
import org.backplane.testkit.Background;
import org.backplane.testkit.Pause;
import org.backplane.testkit.contract.Rank;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.osgi.framework.Bundle;

/** Java handlers on the library's own polling thread. */
abstract class CallbacksSuite {
    private final CannStandIn cann;
    private Rank rank;
    private HcclResources resources;

    CallbacksSuite(CannStandIn cann) {
        this.cann = cann;
    }

    @BeforeEach
    void join() throws Exception {
        rank = cann.joinWith("standin_use_host_nic", 1).getFirst();
        resources = cann.hccl.resources(rank.communicator);
    }

    @AfterEach
    void close() {
        rank.close();
    }

    @Test
    void aHandlerGetsCopiesUntilItIsReplaced() {
        List<byte[]> first = new CopyOnWriteArrayList<>();
        List<byte[]> second = new CopyOnWriteArrayList<>();
        resources.registerTask("job", first::add);
        assertThatThrownBy(() -> resources.registerTask("job", second::add)).isInstanceOf(IllegalStateException.class);
        post("job", 2);
        awaitRequests();

        resources.unregisterTask("job");
        assertThatThrownBy(() -> resources.unregisterTask("job")).isInstanceOf(IllegalArgumentException.class);
        post("job", 1);
        awaitRequests();
        resources.registerTask("job", second::add);
        post("job", 1);
        awaitRequests();

        assertThat(first).map(data -> new String(data, UTF_8)).containsExactly("request 0", "request 1");
        assertThat(second).hasSize(1);
        assertThat(rank.communicator.asyncError()).isEmpty();
    }

    @Test
    void withoutTheHostsNetworkAdapterAHandlerIsRefused() throws Exception {
        try (Rank plain = cann.join(1).getFirst()) {
            HcclResources withoutService = cann.hccl.resources(plain.communicator);
            for (int attempt = 0; attempt < 2; attempt++) {
                assertThatThrownBy(() -> withoutService.registerTask("job", _ -> {}))
                        .hasMessageContainingAll("HcclTaskRegister", "status 6", "the host's network adapter");
            }
        }
    }

    @Test
    void aHandlerThatThrowsIsReportedAndTheServiceGoesOn() {
        AtomicInteger calls = new AtomicInteger();
        resources.registerTask("job", _ -> {
            switch (calls.incrementAndGet()) {
                case 1 -> throw new IOException("the disk is full");
                case 2 -> throw new NoClassDefFoundError("of a bundle that has gone");
                default -> {}
            }
        });
        post("job", 3);

        assertThat(awaitRequests()).isEqualTo(3);
        assertThat(calls).hasValue(3);
        assertThat(rank.communicator.asyncError().orElseThrow())
                .hasMessageContainingAll("'job'", "the disk is full")
                .hasCauseInstanceOf(IOException.class);
    }

    @Test
    void aHandlerCanCloseItsOwnCommunicator() {
        resources.registerTask("job", _ -> rank.communicator.close());
        post("job", Integer.MAX_VALUE);

        CannStandIn.awaitCommunicators(0);
        assertThat(CannStandIn.call("standin_violations")).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"backplane-ascend-hccl", "backplane-ascend-runtime"})
    void aBundleCanBeUpdatedWhileHandlersFire(String artifact) throws Exception {
        Pause pause = new Pause();
        AtomicInteger calls = new AtomicInteger();
        CompletableFuture<Throwable> seenInside = new CompletableFuture<>();
        resources.registerTask("job", _ -> {
            if (calls.incrementAndGet() == 100) {
                pause.run();
                seenInside.complete(catchThrowable(() -> resources.workspace("late", 1)));
            }
        });
        post("job", Integer.MAX_VALUE);
        pause.awaitReached();

        Bundle bundle = cann.container.built(artifact);
        Background<?> update = Background.run(bundle::update);
        // Not by a call, which could be the last one and would then wait here for the handler.
        while (!resources.toString().contains("closed")) {
            LockSupport.parkNanos(1_000_000);
        }
        pause.release();
        update.result();

        assertThat(seenInside.get()).isInstanceOf(BackendRetiredException.class);
        assertThat(CannStandIn.call("standin_communicators")).isZero();
        cann.container.resolver().awaitBackends();
        Rank.each(cann.join(2), next -> {
            try (next) {
                next.communicator.barrier(next.stream);
            }
        });
    }
}
