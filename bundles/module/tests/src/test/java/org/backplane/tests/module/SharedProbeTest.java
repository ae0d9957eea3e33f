package org.backplane.tests.module;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.backplane.api.BackendUnavailableException;
import org.backplane.testkit.Background;
import org.backplane.testkit.CCompiler;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Kernels that are loaded at the same time, and so share a probe's child. */
class SharedProbeTest extends InModules {
    @BeforeAll
    static void startWithNoRuntime() throws Exception {
        start(Map.of("backplane.tvm-ffi.enabled", "false", "backplane.probe.timeout", "5s"));
    }

    /** Loads a kernel for each statement, all at once, and returns what each answers or is refused with. */
    private static List<Object> loadTogether(String name, List<String> onLoad) throws Exception {
        Map<Integer, Path> files = new TreeMap<>();
        for (int i = 0; i < onLoad.size(); i++) {
            files.put(
                    i,
                    CCompiler.compile(
                            "module/answer.c",
                            folder.resolve(name + i + ".so"),
                            "-DANSWER=" + i,
                            "-DON_LOAD=" + onLoad.get(i)));
        }
        List<Background<Object>> loads = new ArrayList<>();
        files.forEach((i, file) -> loads.add(Background.call(() -> {
            try {
                modules.load(name + i, file);
                return call(name + i, "answer").toString();
            } catch (BackendUnavailableException e) {
                return e.findings().getFirst().code().name();
            }
        })));
        List<Object> outcomes = new ArrayList<>();
        for (Background<Object> load : loads) {
            outcomes.add(load.result());
        }
        return outcomes;
    }

    @Test
    void eachIsProbedAndTheyNeedFewerChildren() throws Exception {
        Path children = folder.resolve("children");
        String note =
                "if (getenv(\"BACKPLANE_PROBE\")) { FILE *f = fopen(\"%s\", \"a\"); fprintf(f, \"%%d\\n\", getpid()); fclose(f); }"
                        .formatted(children);

        assertThat(loadTogether("good", List.of(note, note, note, note, note, note)))
                .containsExactly("0", "1", "2", "3", "4", "5");
        assertThat(Files.readAllLines(children)).hasSizeGreaterThanOrEqualTo(6);
        assertThat(Set.copyOf(Files.readAllLines(children))).hasSizeLessThan(6);
    }

    @Test
    void oneThatCrashesOrHangsCondemnsNoOther() throws Exception {
        assertThat(loadTogether("mixed", List.of("", "abort()", "", "pause()", "", "abort()")))
                .containsExactly("0", "CRASHES", "2", "HANGS", "4", "CRASHES");
    }
}
