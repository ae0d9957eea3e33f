package org.backplane.tests.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackendUnavailableException;
import org.backplane.tests.soak.Referee.Failure;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A short soak, and that its referee and its limit on growth can fail one. */
class SoakTest {
    private final RuntimeException retired = new BackendRetiredException("this Stream of cuda was closed");
    private final RuntimeException stub = new BackendUnavailableException("cuda is unavailable", List.of());

    private final Referee referee = new Referee();

    @Test
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void aShortSoakPasses(@TempDir Path folder) throws Exception {
        List<String> lines = new ArrayList<>();

        assertThatCode(() ->
                        Soak.run(Soak.Options.parse("--seed", "1", "--seconds", "10"), folder.toRealPath(), lines::add))
                .as(() -> String.join("\n", lines))
                .doesNotThrowAnyException();

        assertThat(String.join("\n", lines))
                .contains(
                        "swaps of calc",
                        "bundle updates of",
                        "peers killed",
                        "deployments refused",
                        "checked uses of a model",
                        "checked uses of a client",
                        "Growth is not judged");
    }

    private void fail(String what, List<Excuse> excuses, RuntimeException failure) {
        referee.attempt(what, excuses, () -> {
            throw failure;
        });
    }

    @Test
    void aFailureIsExcusedOnlyByADisturbanceOfItsTimeItsBackendAndItsKind() {
        fail("before", Excuse.ofObjects("cuda"), retired);
        try (var _ = referee.open(Disturbance.DEPARTURE, Set.of("cuda"))) {
            fail("allowed", Excuse.ofObjects("cuda"), retired);
            fail("another backend", Excuse.ofObjects("host"), retired);
            fail("no live object", Excuse.ofCalls("cuda"), retired);
            fail("a stub during an update", Excuse.ofObjects("cuda"), stub);
            referee.attempt(
                    "a wrong result",
                    Excuse.ofObjects("cuda"),
                    () -> assertThat(1).isZero());
        }
        fail("after", Excuse.ofObjects("cuda"), retired);

        assertThat(referee.judge())
                .extracting(Failure::what)
                .containsExactly(
                        "before",
                        "another backend",
                        "no live object",
                        "a stub during an update",
                        "a wrong result",
                        "after");
    }

    @Test
    void fivePercentIsTooMuchGrowth() {
        Footprint halfway = new Footprint(new TreeMap<>(Map.of("mappings", 1000L, "threads", 40L)), new TreeMap<>());
        Footprint end = new Footprint(new TreeMap<>(Map.of("mappings", 1049L, "threads", 42L)), new TreeMap<>());

        assertThat(end.overgrownSince(halfway)).containsExactly("threads");
    }

    @Test
    void aReplayGetsEveryOption() {
        String[] options = {"--seed", "7", "--seconds", "3000", "--trend", "50"};

        assertThat(Soak.Options.parse(options).asArguments()).containsExactly(options);
    }

    @Test
    void aBadOptionIsNamed() {
        assertThatThrownBy(() -> Soak.Options.parse("--seconds", "soon"))
                .hasMessageContainingAll("--seconds", "'soon'");
        assertThatThrownBy(() -> Soak.Options.parse("--seconds", "0")).hasMessageContaining("from 1");
        assertThatThrownBy(() -> Soak.Options.parse("--sed")).hasMessageContaining("no option '--sed'");
    }
}
