package org.backplane.module.tvmffi.abi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Also the target of {@code scripts/fuzz library-bin}. */
public class LibraryBinTest {
    private static final String TREE = "4 0 2 3 3 3 1 2 2 _lib cuda code opencl more";

    /** Writes numbers as they are, and other words with their lengths. */
    private static byte[] bytes(String words) {
        ByteBuffer bytes = ByteBuffer.allocate(8 * words.length() + 16)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(0);
        for (String word : words.split(" ", -1)) {
            if (word.matches("-?\\d+")) {
                bytes.putLong(Long.parseLong(word));
            } else {
                bytes.putLong(word.length()).put(word.getBytes(UTF_8));
            }
        }
        return Arrays.copyOf(bytes.putLong(0, bytes.position() - 8).array(), bytes.position());
    }

    private static List<LibraryBin.Entry> parse(byte[] bytes) throws LibraryBin.Malformed {
        return LibraryBin.parse(MemorySegment.ofArray(bytes));
    }

    /** Any bytes are refused, or give a tree whose imports all exist. */
    public static void fuzzerTestOneInput(byte[] input) {
        try {
            List<LibraryBin.Entry> entries = parse(input);
            entries.getFirst();
            entries.forEach(entry -> entry.imports().forEach(entries::get));
        } catch (LibraryBin.Malformed _) {
            // The other right answer.
        }
    }

    @Test
    void modulesMayShareAnImport() throws Exception {
        List<LibraryBin.Entry> entries = parse(bytes(TREE));

        assertThat(entries).extracting(LibraryBin.Entry::kind).containsExactly("_lib", "cuda", "opencl");
        assertThat(entries).extracting(LibraryBin.Entry::imports).containsExactly(List.of(1, 2), List.of(2), List.of());
        assertThat(entries.get(1).blob().asByteBuffer()).isEqualTo(UTF_8.encode("code"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0 0                                | no modules
            1 0 0                              | no modules
            2 1 1 1 0 _lib                     | row pointers
            3 0 2 1 1 1 _lib a b               | row pointers
            2 0 5 1 0 _lib                     | row pointers
            3 0 -1 1 1 1 _lib a b              | row pointers
            2 0 1 1 7 _lib                     | imports module 7
            2 0 1 1 -1 _lib                    | imports module 18446744073709551615
            2 0 1 1 0 _lib                     | cycle
            4 0 0 1 2 2 2 1 _lib a b c d       | cycle
            4611686018427387904 0              | cut off
            -1 0                               | cut off
            2 0 0 0 cuda 9223372036854775807   | the blob of module 0
            2 0 0 0 0 0                        | not a name
            3 0 0 0 0 _lib _lib                | more than one
            """)
    void aMalformedTreeIsExplained(String words, String problem) {
        assertThatThrownBy(() -> parse(bytes(words)))
                .isInstanceOf(LibraryBin.Malformed.class)
                .hasMessageContaining(problem);
    }

    @Test
    void everyTruncationIsRefusedWhateverTheSizeSays() {
        byte[] whole = bytes(TREE);
        for (int length = 0; length < whole.length; length++) {
            byte[] cut = Arrays.copyOf(whole, length);
            assertThatThrownBy(() -> parse(cut)).hasMessageContaining("cut off");
            if (length >= 8) {
                cut[0] = (byte) (length - 8);
                assertThatThrownBy(() -> parse(cut)).hasMessageContaining("cut off");
            }
        }
    }

    private static byte[] chain(int modules) {
        String rows = IntStream.range(0, modules).mapToObj(Integer::toString).collect(Collectors.joining(" "));
        return bytes((modules + 1) + " " + rows + " " + (modules - 1) + " " + (modules - 1) + rows.substring(1)
                + " a b".repeat(modules));
    }

    @Test
    void aLongChainNeedsNoStackAndHasALimit() throws Exception {
        assertThat(parse(chain(65_536))).hasSize(65_536);
        assertThatThrownBy(() -> parse(chain(65_537))).hasMessageContaining("the limit is");
    }

    @Test
    void damagedBytesAreRefusedOrParsed() {
        Random random = new Random(1);
        byte[] whole = bytes(TREE);
        for (int round = 0; round < 20_000; round++) {
            byte[] damaged = whole.clone();
            for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
                damaged[random.nextInt(damaged.length)] =
                        (byte) (random.nextBoolean() ? random.nextInt(5) : random.nextInt());
            }
            fuzzerTestOneInput(damaged);
        }
    }
}
