package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.tests.support.Outcomes.mapped;

import java.nio.file.Path;
import org.backplane.runtime.Platform;
import org.backplane.spi.NativeLibrary;
import org.backplane.spi.NativeLoader;
import org.backplane.testkit.CCompiler;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Libraries that change what the JVM relies on in each thread. This JVM's survival is part of every test. */
class ThreadStateTest extends InFramework {
    private static volatile double tiny = Double.MIN_NORMAL;
    private static volatile double one = 1;

    private static void assertJavaArithmetic() {
        assertThat(tiny / 2 != 0).as("subnormal numbers are kept").isTrue();
        assertThat(one + tiny == 1).as("sums are rounded to the nearest").isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"-DON_LOAD=fesetround(FE_UPWARD)", "-DON_UNLOAD=fesetround(FE_UPWARD)", "-DON_LOAD=FLUSH_TO_ZERO"
            })
    void aConstructorOrDestructorOfADependencyLeavesJavasArithmeticAlone(String flag) throws Exception {
        start();
        String flush = Platform.require() == Platform.LINUX_X86_64
                ? "__builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040)"
                : "__builtin_aarch64_set_fpcr(1 << 24)";
        Needs.cCompiler();
        Path fast = CCompiler.compile(
                "faulty.c",
                folder.resolve("libfast.so"),
                "-w",
                "-include",
                "fenv.h",
                "-DFLUSH_TO_ZERO=" + flush,
                flag,
                "-lm");

        try (NativeLibrary _ =
                container.service(NativeLoader.class).open(library(1, fast.toString(), "-Wl,-rpath," + folder))) {
            assertJavaArithmetic();
        }

        assertThat(mapped(fast)).isEmpty();
        assertJavaArithmetic();
    }

    @SuppressWarnings("InfiniteRecursion")
    private static int deep(int depth) {
        return deep(depth + 1) + 1;
    }

    @Test
    void aDependencyThatNeedsAnExecutableStackLoadsAndAnOverflowIsStillAnError() throws Exception {
        Needs.cCompiler();
        // Calling a nested function through its address runs code on the stack.
        String trampoline =
                "-DON_LOAD=volatile int outer = 1; int inner(void) { return outer; } int (*volatile call)(void) = inner; call()";
        Path old = CCompiler.compile("faulty.c", folder.resolve("libold.so"), trampoline, "-Wl,-z,execstack");
        start(
                "backplane.calc.library",
                library(1, old.toString(), "-Wl,-rpath," + folder).toString());

        available(withLibrary("calc"));

        assertThat(calculator.libraryId()).isEqualTo(1);
        assertThatThrownBy(() -> deep(0)).isInstanceOf(StackOverflowError.class);
    }
}
