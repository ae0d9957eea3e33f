package org.backplane.api;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LibraryVersionTest {
    @ParameterizedTest
    @CsvSource({
        "12.9, 12.10, -1",
        "13, 13.0.0, 0",
        "1.3.1.zlib-ng, 1.3.1, 0",
        "v2.1-rc1, 2.0.9, 1",
        "unknown, 0.0.1, -1"
    })
    void ordersByNumbers(String first, String second, int sign) {
        assertThat(Integer.signum(new LibraryVersion(first).compareTo(new LibraryVersion(second))))
                .isEqualTo(sign);
    }
}
