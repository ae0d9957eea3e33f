package org.backplane.shell;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.junit.jupiter.api.Test;

/** The exact text that scripts get. */
class JsonTest {
    private record Row(String zebra, Optional<Path> path, Thread.State state) {
        @SuppressWarnings({"UnusedMethod", "EffectivelyPrivate"}) // What Jackson would take for a property.
        public boolean isNoField() {
            return true;
        }
    }

    @Test
    void aRecordHasItsComponentsInOrderAndOtherObjectsAreText() throws Exception {
        assertThat(Json.of(List.of(new Row("z", Optional.empty(), Thread.State.NEW), Map.of(1, Duration.ZERO))))
                .isEqualTo("[{\"zebra\":\"z\",\"path\":null,\"state\":\"NEW\"},{\"1\":\"PT0S\"}]");
        assertThat(Json.of(Optional.empty())).isEqualTo("null");
    }

    @Test
    void numbersKeepTheirTextAndThoseThatJsonLacksAreQuoted() throws Exception {
        List<Number> numbers = Arrays.asList(
                0.1f,
                1e10,
                -0.0,
                (byte) -1,
                (short) 2,
                Long.MIN_VALUE,
                BigInteger.TWO.pow(64),
                new BigDecimal("1.50"),
                new AtomicLong(3),
                new LongAdder(),
                Double.NaN,
                Float.NEGATIVE_INFINITY,
                null);

        assertThat(Json.of(numbers))
                .isEqualTo("[0.1,1.0E10,-0.0,-1,2,-9223372036854775808,18446744073709551616,1.50,3,0,"
                        + "\"NaN\",\"-Infinity\",null]");
    }

    @Test
    void textIsPrintableAscii() throws Exception {
        assertThat(Json.of("/\r\n\0\177😀")).isEqualTo("\"/\\u000d\\n\\u0000\\u007f\\ud83d\\ude00\"");
    }
}
