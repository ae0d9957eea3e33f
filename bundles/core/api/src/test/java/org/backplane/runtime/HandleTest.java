package org.backplane.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** A handle's count, while one thread calls and another closes. */
class HandleTest {
    private final AtomicInteger inside = new AtomicInteger();
    private final List<Integer> insideAtClose = new CopyOnWriteArrayList<>();

    private Handle<AutoCloseable> newHandle() {
        return Handle.root("calc", new Gate(), () -> insideAtClose.add(inside.getOpaque()));
    }

    private static void elsewhere(Runnable action) {
        CompletableFuture.runAsync(action, task -> new Thread(task).start()).join();
    }

    @Test
    void aCloseFromAnotherThreadWaitsForTheCallAndRefusesTheNext() {
        Handle<AutoCloseable> handle = newHandle();
        handle.enter();

        elsewhere(handle::close);

        assertThatThrownBy(handle::enter).hasMessageContaining("is closed");
        assertThat(insideAtClose).isEmpty();
        handle.exit();
        assertThat(insideAtClose).hasSize(1);
    }

    @Test
    void childrenKeepTheirOrderWhicheverIsRemoved() {
        List<Handle<?>> handles = List.of(newHandle(), newHandle(), newHandle());
        for (Handle<?> removed : handles) {
            Children children = new Children();
            List<Children.Link> links = handles.stream().map(Children.Link::new).toList();
            links.forEach(children::add);

            children.remove(new Children.Link(removed));
            children.remove(links.get(handles.indexOf(removed)));

            assertThat(children.newestFirst())
                    .isEqualTo(handles.reversed().stream()
                            .filter(each -> !each.equals(removed))
                            .toList());
            links.forEach(children::remove);
            assertThat(children.newestFirst()).isEmpty();
        }
    }

    @Test
    void aCloseThatRacesWithCallsHappensOnceAndUnderNone() {
        int rounds = 300;
        try (ExecutorService closer = Executors.newSingleThreadExecutor()) {
            for (int round = 0; round < rounds; round++) {
                Handle<AutoCloseable> handle = newHandle();
                CompletableFuture<?> closed = CompletableFuture.runAsync(handle::close, closer);
                assertThatThrownBy(() -> {
                            while (true) {
                                handle.enter();
                                inside.setOpaque(1);
                                inside.setOpaque(0);
                                handle.exit();
                            }
                        })
                        .hasMessageContaining("is closed");
                closed.join();
            }
        }

        assertThat(insideAtClose).hasSize(rounds).containsOnly(0);
    }
}
