package org.backplane.linux.elf;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class FileAccessTest {
    @Test
    void theInnermostAndLatestMountDecidesWhetherCodeMayRun() {
        FileAccess access = new FileAccess(List.of(
                "1 0 8:1 / / rw - ext4 /dev/sda1 rw",
                "2 1 0:2 / /my\\040data rw - tmpfs tmpfs rw",
                "3 2 0:3 / /my\\040data rw,nosuid,noexec - tmpfs tmpfs rw",
                "4 3 0:4 / /my\\040data/bin rw - tmpfs tmpfs rw"));

        assertThatThrownBy(() -> access.checkMount(Path.of("/my data/lib/a.so")))
                .hasMessage("is on /my data, which is mounted noexec");
        assertThatCode(() -> access.checkMount(Path.of("/my data/bin/a.so"))).doesNotThrowAnyException();
        assertThatCode(() -> access.checkMount(Path.of("/my data2/a.so"))).doesNotThrowAnyException();
    }
}
