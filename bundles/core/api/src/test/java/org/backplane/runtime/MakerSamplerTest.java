package org.backplane.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.backplane.runtime.MakerSampler.BURST;
import static org.backplane.runtime.MakerSampler.INTERVAL_NANOS;

import java.time.Duration;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MakerSamplerTest {
    private long now = Long.MAX_VALUE - INTERVAL_NANOS; // The JVM's clock may wrap.
    private final MakerSampler sampler = new MakerSampler(() -> Optional.of("maker"), () -> now);

    private long namedInAFlood(String kind) {
        return IntStream.range(0, 3 * BURST)
                .filter(_ -> sampler.makerOf(kind).isPresent())
                .count();
    }

    @Test
    void aFloodIsSampledAndHidesNoOtherKind() {
        assertThat(namedInAFlood("Event")).isEqualTo(BURST);
        assertThat(sampler.makerOf("Stream")).contains("maker");

        now += 5 * INTERVAL_NANOS;
        assertThat(namedInAFlood("Event")).isEqualTo(5);

        now += Duration.ofHours(1).toNanos();
        assertThat(namedInAFlood("Event")).isEqualTo(BURST);
    }
}
