package org.backplane.transfer.spi;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import org.backplane.transfer.MemoryKind;
import org.backplane.transfer.RemoteRegion;
import org.junit.jupiter.api.Test;

class DescriptorTest {
    @Test
    void versionOneIsReadAndWrittenAsTheFirstReleaseDid() {
        byte[] released = HexFormat.of()
                .parseHex("4250544100010000004300046e69786c00066465636f64650000000000000007000000"
                        + "0100026b760100000001000000000000100000000000000002000102d07ef07f");

        Descriptor descriptor = Descriptor.read(released);

        assertThat(descriptor.backend()).isEqualTo("nixl");
        assertThat(descriptor.epoch()).isEqualTo(7);
        assertThat(descriptor.metadata()).containsExactly(1, 2);
        assertThat(descriptor.peer().regions())
                .containsExactly(new RemoteRegion("decode", "kv", MemoryKind.DEVICE, 1, 4096, 512));
        assertThat(descriptor.toBytes()).isEqualTo(released);
    }
}
