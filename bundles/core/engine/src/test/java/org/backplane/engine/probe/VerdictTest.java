package org.backplane.engine.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.HexFormat;
import org.backplane.api.Finding;
import org.backplane.runtime.CacheEntry;
import org.junit.jupiter.api.Test;

class VerdictTest {
    @Test
    void anEntryInTheFirstReleasesFormatIsRead() throws IOException {
        byte[] entry = HexFormat.of()
                .parseHex("00136261636b706c616e652d766572646963742031000000036b657900074c4f4144494e47000000"
                        + "0001000743524153484553000969742061626f72747300076d656e642069740000000000000000f9c18f95");

        assertThat(Verdict.read(CacheEntry.decode(VerdictCache.FORMAT, "key", entry)))
                .isEqualTo(Verdict.at(Verdict.Stage.LOADING)
                        .with(new Finding(Finding.Code.CRASHES, "it aborts", "mend it"), true));
    }
}
