package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingStream;
import org.backplane.api.Holder;
import org.backplane.fixture.Calculator;
import org.backplane.fixture.Counter;
import org.backplane.fixture.Script;
import org.backplane.spi.BackendContext;
import org.backplane.spi.Declaration;
import org.backplane.testkit.Background;
import org.backplane.testkit.BundleBuilder;
import org.backplane.testkit.Pause;
import org.backplane.tests.consumer.CalculatorUser;
import org.junit.jupiter.api.Test;

class MonitoringTest extends Operated {
    @Test
    @SuppressWarnings("unchecked")
    void aDrainingGenerationNamesTheBundlesThatHoldIt() throws Exception {
        container.start(
                new BundleBuilder("user").containing(CalculatorUser.class).build());
        BiFunction<Calculator, Runnable, Counter> user = container.service(BiFunction.class);
        Pause pause = new Pause();
        Background<Counter> call = Background.call(() -> user.apply(calculator, pause));
        pause.awaitReached();
        assertThat(resolver.holders("calc")).isEmpty();

        resolver.swap("calc", second);

        Holder object = new Holder(1, Optional.of("user"), "1 Counter object");
        Holder running = new Holder(
                1, Optional.of("user"), "a call on the thread " + call.thread().getName());
        assertThat(resolver.holders("calc")).containsExactly(object, running);
        pause.release();
        try (Counter _ = call.result()) {
            assertThat(resolver.holders("calc")).containsExactly(object);
        }
        assertThat(resolver.holders("calc")).isEmpty();
    }

    @Test
    void aDependentsOldGenerationIsAHolderToo() throws Exception {
        AtomicReference<BackendContext> dependent = new AtomicReference<>();
        Script.ON_OPEN.put("above", context -> dependent.compareAndSet(null, context));
        install(Declaration.of("above").withNeeds("calc"));

        try (Counter _ = dependent.get().own(Counter.class, _ -> new Idle())) {
            resolver.swap("calc", second);
            awaitLog("above 0.0.0 serves as generation 2");

            assertThat(resolver.holders("calc"))
                    .containsExactly(new Holder(1, Optional.of("above"), "generation 1 of above"));
        }
    }

    private record Idle() implements Counter {
        @Override
        public int libraryId() {
            return 0;
        }

        @Override
        public Counter newChild(String name) {
            return this;
        }

        @Override
        public void run(Runnable insideTheCall) {}

        @Override
        public void close() {}
    }

    @Test
    void theFlightRecorderSeesLoadProbeSwapDrainAndFailOver() throws Exception {
        Map<String, CompletableFuture<RecordedEvent>> events = new HashMap<>();
        Path unseen = Files.copy(second, folder.toRealPath().resolve("libcalculator.so"));
        try (RecordingStream recording = new RecordingStream()) {
            for (String name : List.of("Load", "Probe", "Swap", "Drain", "FailOver")) {
                CompletableFuture<RecordedEvent> first = new CompletableFuture<>();
                events.put(name, first);
                recording.onEvent("org.backplane." + name, first::complete);
            }
            recording.setReuse(false);
            recording.startAsync();

            resolver.swap("calc", unseen);
            resolver.disable("calc");

            assertThat(fields(events.get("Load").get(), "backend", "generation", "outcome"))
                    .containsExactly("calc", 2L, "loaded " + unseen);
            assertThat(events.get("Load").get().getDuration()).isPositive();
            assertThat(fields(events.get("Probe").get(), "backend", "library", "outcome"))
                    .containsExactly("calc", unseen.toString(), "passed");
            assertThat(fields(events.get("Swap").get(), "backend", "from", "to"))
                    .containsExactly("calc", first.toString(), unseen.toString());
            assertThat(fields(events.get("Drain").get(), "backend", "outcome")).containsExactly("calc", "unloaded");
            assertThat(fields(events.get("FailOver").get(), "contract", "from", "to"))
                    .containsExactly(Calculator.class.getName(), "calc", "spare");
        }
    }

    private static List<Object> fields(RecordedEvent event, String... names) {
        return Stream.of(names).<Object>map(event::getValue).toList();
    }
}
