package org.backplane.nvidia.kernels;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompileTargetTest {
    @ParameterizedTest
    @CsvSource({
        "sm_80, 80 86 89",
        "sm_90a, 90",
        "compute_90a, 90",
        "compute_90, 90 100 103 120",
        "sm_100f, 100 103",
        "compute_103f, 103"
    })
    void runsOnTheDevicesThatItsKindAndSuffixAllow(String name, String devices) {
        CompileTarget target = CompileTarget.parse(name);

        assertThat(target).hasToString(name);
        assertThat(IntStream.of(75, 80, 86, 89, 90, 100, 103, 120)
                        .filter(target::runsOn)
                        .mapToObj(Integer::toString)
                        .collect(joining(" ")))
                .isEqualTo(devices);
    }
}
