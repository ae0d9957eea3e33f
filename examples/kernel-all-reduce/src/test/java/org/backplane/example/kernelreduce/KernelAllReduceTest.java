package org.backplane.example.kernelreduce;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class KernelAllReduceTest {
    @Test
    void everyRankGetsTheSumOfTheScaledVectors(@TempDir Path folder) throws Exception {
        Path library = folder.resolve("libscale.so");
        Process compiler =
                new ProcessBuilder("cc", "-shared", "-fPIC", "../kernel/scale.c", "-o", library.toString()).start();
        assertThat(compiler.waitFor()).isZero();

        assertThat(KernelAllReduce.run(library))
                .hasSize(3)
                .allSatisfy(sum -> assertThat(sum).containsExactly(6, 6, 60));
    }
}
