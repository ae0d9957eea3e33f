package org.backplane.nvidia.shell;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SourceFilesTest {
    @TempDir
    Path folder;

    /** The single letters and "Größe" are among those that the detector takes for another encoding. */
    @ParameterizedTest
    @CsvSource({
        "UTF-8, Ш",
        "UTF-8, 檫",
        "UTF-8, \uFFFD",
        "UTF-16, 模型",
        "x-UTF-16LE-BOM, 模型",
        "ISO-8859-1, Größe",
        "ISO-8859-1, café",
        "ISO-8859-1, ÀÉÎÕÜ",
        "ISO-8859-1, 5 µs ± 1°",
        "Shift_JIS, これはカーネルの性能を表すコメントです。すべての要素を計算します"
    })
    void readsASourceAsItWasSaved(String encoding, String comment) throws IOException {
        String text = "// " + comment + "\n__global__ void k(int* x) { *x = 1; }\n";
        Path file = Files.writeString(folder.resolve("k.cu"), text, Charset.forName(encoding));

        assertThat(SourceFiles.program(file).source().replace("\uFEFF", "")).isEqualTo(text);
    }
}
