package org.backplane.nvidia.kernels;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.backplane.nvidia.Program;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SourcesTest {
    @TempDir
    Path folder;

    @Test
    void seesAChangeInAnyFileThatMayBeIncluded() throws IOException {
        Path header = folder.resolve("h.h");
        List<Program> programs = List.of(
                Program.of("#include <h.h>").withOptions("-I", folder.toString()),
                Program.of(" # include \"h.h\"\r\n").withOptions("--include-path=" + folder),
                Program.of("#include \"h.h\"")
                        .withFileName(folder.resolve("k.cu").toString()),
                Program.of("#include \"" + header + "\""),
                Program.of("").withOptions("--pre-include=" + header),
                Program.of("#include <m.h>")
                        .withHeader("m.h", "#if __has_include(<h.h>)")
                        .withOptions("-I" + folder));
        for (Program program : programs) {
            Files.deleteIfExists(header);
            Set<String> digests = new HashSet<>(Set.of(Sources.digest(program).orElseThrow()));
            for (String content : List.of("#include \"h.h\"\n1", "#include \"h.h\"\n2", "#include \"h.h\"\n2")) {
                Files.writeString(header, content);
                digests.add(Sources.digest(program).orElseThrow());
            }

            assertThat(digests).as("%s", program).hasSize(3);
        }
    }

    @Test
    void givesUpWhereAMacroNamesTheFile() {
        assertThat(Sources.digest(Program.of("#include CONFIG"))).isEmpty();
        assertThat(Sources.digest(Program.of("// #include the header\n#define __has_include(x) 0")))
                .isPresent();
    }
}
