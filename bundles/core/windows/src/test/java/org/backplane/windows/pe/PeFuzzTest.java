package org.backplane.windows.pe;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import org.backplane.engine.binary.Bytes;
import org.backplane.engine.binary.Fault;
import org.junit.jupiter.api.Test;

/** The parser on damaged input: a seeded run here, and a target of {@code scripts/fuzz}. */
public class PeFuzzTest {
    /** Jazzer's entry point. Anything that it throws is a defect. */
    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        outcome(input);
    }

    /** Writes the fuzzer's first input to standard output. */
    public static void main(String[] arguments) throws IOException {
        System.out.write(whole());
        System.out.flush();
    }

    private static byte[] whole() {
        return new DllBuilder()
                .exporting("first", "second")
                .importing("KERNEL32.dll", "Sleep", "GetLastError")
                .importing("other.dll", "#7")
                .bytes();
    }

    private static String outcome(byte[] input) throws IOException {
        try {
            PeParser.parse(new Bytes() {
                @Override
                public long size() {
                    return input.length;
                }

                @Override
                public void read(long offset, byte[] into) {
                    System.arraycopy(input, Math.toIntExact(offset), into, 0, into.length);
                }
            });
            return "parsed";
        } catch (Fault fault) {
            return fault.code().name();
        }
    }

    @Test
    void anyDamageGivesAResultOrAFault() throws IOException {
        byte[] original = whole();
        Random random = new Random(20261227);
        int[] edges = {0, 1, -1, Integer.MAX_VALUE, Integer.MIN_VALUE, 0x1000, 0x1fff, original.length};
        Set<String> outcomes = new TreeSet<>();
        for (int round = 0; round < 50_000; round++) {
            ByteBuffer damaged = ByteBuffer.wrap(original.clone()).order(ByteOrder.LITTLE_ENDIAN);
            for (int hits = 1 + random.nextInt(6); hits > 0; hits--) {
                damaged.putInt(
                        random.nextInt(0x320),
                        random.nextBoolean() ? edges[random.nextInt(edges.length)] : random.nextInt(0x2100));
            }
            outcomes.add(outcome(
                    round % 10 == 0
                            ? Arrays.copyOf(damaged.array(), random.nextInt(original.length))
                            : damaged.array()));
        }

        assertThat(outcomes).containsExactly("NOT_A_LIBRARY", "TRUNCATED", "WRONG_PLATFORM", "parsed");
    }
}
