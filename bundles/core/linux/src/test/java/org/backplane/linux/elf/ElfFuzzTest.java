package org.backplane.linux.elf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import org.backplane.engine.binary.Bytes;
import org.backplane.engine.binary.Fault;
import org.backplane.engine.binary.FileKinds;
import org.backplane.runtime.Platform;
import org.junit.jupiter.api.Test;

/** The parsers on damaged input: a seeded run here, and the target of {@code scripts/fuzz}. */
public class ElfFuzzTest {
    private static final class Counting implements Bytes {
        final byte[] content;
        final long size;
        long read;

        /** Past its content the file is zeros. */
        Counting(byte[] content, long size) {
            this.content = content;
            this.size = size;
        }

        @Override
        public long size() {
            return size;
        }

        @Override
        public void read(long offset, byte[] into) {
            Objects.checkFromIndexSize(offset, into.length, size);
            read += into.length;
            if (offset < content.length) {
                System.arraycopy(content, (int) offset, into, 0, (int) Math.min(into.length, content.length - offset));
            }
        }
    }

    /** Jazzer's entry point. Anything that it throws is a defect. */
    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        LinkerScript.inputs(input);
        FileKinds.describe(input);
        outcome(input);
    }

    private static String outcome(byte[] input) throws IOException {
        try {
            ElfParser parser = ElfParser.of(new Counting(input, input.length), Platform.require());
            parser.parse(true);
            parser.symbols();
            return "parsed";
        } catch (Fault fault) {
            return fault.code().name();
        }
    }

    private static byte[] realLibrary() throws IOException {
        assumeTrue(Platform.current().isPresent(), "needs Linux");
        return Files.readAllBytes(Path.of(System.getProperty("java.home"), "lib", "libnet.so"));
    }

    @Test
    void anyDamageGivesAResultOrAFault() throws IOException {
        byte[] original = realLibrary();
        Random random = new Random(20261225);
        long[] edges = {0, 1, -1, Integer.MAX_VALUE, 0xffffffffL, Long.MAX_VALUE, Long.MIN_VALUE, original.length};
        Set<String> outcomes = new TreeSet<>();
        for (int round = 0; round < 20_000; round++) {
            ByteBuffer damaged = ByteBuffer.wrap(original.clone()).order(ByteOrder.LITTLE_ENDIAN);
            for (int hits = 1 + random.nextInt(20); hits > 0; hits--) {
                // The headers and tables are at the start, and the dynamic section is further on.
                int range = List.of(1024, 16384, original.length).get(random.nextInt(3));
                int at = random.nextInt(Math.min(range, original.length) - 8) & ~3;
                damaged.putLong(
                        at,
                        random.nextBoolean() ? edges[random.nextInt(edges.length)] : random.nextInt(original.length));
            }
            outcomes.add(outcome(
                    round % 10 == 0
                            ? Arrays.copyOf(damaged.array(), random.nextInt(original.length))
                            : damaged.array()));
        }

        assertThat(outcomes).containsExactly("NOT_A_LIBRARY", "TRUNCATED", "WRONG_PLATFORM", "parsed");
    }

    @Test
    void aHugeFileCostsWhatASmallOneDoesAndNeedsNoSectionHeaders() throws Exception {
        byte[] library = realLibrary();
        ByteBuffer.wrap(library).putLong(40, 0).putInt(60, 0);
        Counting small = new Counting(library, library.length);
        Counting huge = new Counting(library, 1L << 40);

        ElfFile parsed = ElfParser.parse(huge, Platform.require(), true);

        assertThat(parsed).isEqualTo(ElfParser.parse(small, Platform.require(), true));
        assertThat(parsed.needed()).contains("libc.so.6");
        assertThat(huge.read).isEqualTo(small.read).isLessThan(32 << 10);
    }
}
