package org.backplane.nvidia.kernels;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.backplane.nvidia.Program;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SourceDigestTest {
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
                Program.of("#include <m.h>").withHeader("m.h", "#include <h.h>").withOptions("-I" + folder));
        for (Program program : programs) {
            Files.deleteIfExists(header);
            Set<String> digests = new HashSet<>(Set.of(digest(program).orElseThrow()));
            for (String content : List.of("#include \"h.h\"\n1", "#include \"h.h\"\n2", "#include \"h.h\"\n2")) {
                Files.writeString(header, content);
                digests.add(digest(program).orElseThrow());
            }

            assertThat(digests).as("%s", program).hasSize(3);
        }
    }

    private Optional<String> digest(Program program) {
        return SourceDigest.digest(program, () -> List.of(folder.resolve("system")));
    }

    private void assertSeesEditOf(String file, Program program) throws IOException {
        String before = digest(program).orElseThrow();
        assertThat(digest(program)).contains(before);
        write(file, "// edited");

        assertThat(digest(program).orElseThrow()).as(file).isNotEqualTo(before);
    }

    private void write(String file, String content) throws IOException {
        Files.createDirectories(folder.resolve(file).getParent());
        Files.writeString(folder.resolve(file), content);
    }

    @Test
    void seesAProbedHeaderAppear() throws IOException {
        assertSeesEditOf("h.h", Program.of("#if __has_include(<h.h>)").withOptions("-I" + folder));
    }

    @Test
    void followsSystemHeadersIntoEachOtherAndBackIntoTheProgramsFolders() throws IOException {
        write("system/cuda.h", "#include <stdlib.h>\n#include <lib/entry.h>\n#if WRAPPED_HAS_INCLUDE(<probed.h>)");
        write("system/lib/entry.h", "#include CHOSEN_BY_MACRO");
        Program program = Program.of("#include <cuda.h>").withOptions("-I" + folder.resolve("own"));

        for (String file : List.of("own/stdlib.h", "own/probed.h", "system/lib/deep/chosen.h", "system/cuda.h")) {
            assertSeesEditOf(file, program);
        }
    }

    @Test
    void followsALinkToTheNeighboursOfEachOfItsNames() throws IOException {
        write("a/h.h", "#include \"neighbour.h\"");
        Files.createSymbolicLink(Files.createDirectory(folder.resolve("b")).resolve("h.h"), folder.resolve("a/h.h"));

        assertSeesEditOf(
                "b/neighbour.h",
                Program.of("#include <a/h.h>\n#include <b/h.h>").withOptions("-I" + folder));
    }

    @Test
    void givesUpWhereTheFilesCannotBeKnown() {
        for (String source : List.of(
                "#include CONFIG",
                "/* */ #/**/include/**/CONFIG",
                "%:include CONFIG",
                "#if __has_include(CONFIG)",
                "#define PROBE __has_include",
                "#include \"/dev/null\"")) {
            assertThat(digest(Program.of(source))).as(source).isEmpty();
        }
        assertThat(digest(Program.of("").withOptions("--use-pch=k.pch"))).isEmpty();
        assertThat(digest(Program.of("// #include the header\n#define __has_include(x) 0\n#if defined(__has_include)")))
                .isPresent();
    }

    /** The expected value is how release 1.0 digested this program, so its entries are still found. */
    @Test
    void aProgramThatReadsOnlyItsOwnHeadersKeepsItsStoredKey() throws IOException {
        write("h.h", "text");
        Program program =
                Program.of("#include <m.h>").withHeader("m.h", "#include <h.h>").withOptions("-I" + folder);
        Digest stored = new Digest().addAll(program.options()).addAll(List.of());
        List.of("program.cu", program.source(), "m.h", "#include <h.h>", "text", folder + "/h.h", "text")
                .forEach(stored::add);

        assertThat(digest(program)).contains(stored.hex());
    }
}
