package org.backplane.tests.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.tests.cuda.CudaDriver;
import org.backplane.tests.support.Launch;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the pages' {@code sh} blocks. {@link PagesTest} checks more of those that are not run. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD) // An interrupt would not end a read.
class ShellBlocksTest {
    /** These build or test the project, take minutes, or are for another host. The transfer tests run the last. */
    private static final Pattern NOT_RUN =
            Pattern.compile("scripts/(maven|test|soak)|bin/karaf|gpu-kit|compile-model|kvcache:");

    private static final Pattern LAUNCH = Pattern.compile("(?:\\.|bin)/backplane ([^&\n]*)");
    private static final Pattern PIP = Pattern.compile(".*pip install ([\\w-]+)");

    /** What shows that a page's blocks did their job, which an exit status alone does not. */
    private static final Map<String, String> PROOF = Map.of(
            "cuda.md", "2x \\+ x = .*, as expected",
            "distribution.md", "Backplane has stopped",
            "monitoring.md", "org.backplane.Load \\{",
            "nvrtc.md", "fill.cubin");

    /** One for all pages, so that each library is probed once. */
    @TempDir
    static Path folder;

    private static Launch launch;

    private volatile Process shell;

    static Stream<Page> pages() throws IOException {
        return Page.all().stream().filter(page -> !page.blocks("sh").isEmpty());
    }

    @BeforeAll
    static void checkOut() throws Exception {
        Needs.cCompiler();
        launch = ReadersCheckout.in(folder)
                .with("BACKPLANE_STATE", folder.resolve("state"))
                .with("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1") // A block may set JAVA_OPTS itself.
                .with("PATH", System.getProperty("java.home") + "/bin:" + System.getenv("PATH"));
    }

    @AfterEach
    void endWhatIsLeft() {
        if (shell != null) {
            shell.descendants().forEach(ProcessHandle::destroyForcibly);
            shell.destroyForcibly();
        }
    }

    @ParameterizedTest
    @MethodSource("pages")
    void blocksRunOrAtLeastParse(Page page) throws Exception {
        List<String> outputs = new ArrayList<>();
        for (String block : page.blocks("sh")) {
            if (NOT_RUN.matcher(block).find()) {
                parse(block);
            } else {
                // With a last line of its own, the shell stays the parent of each command.
                outputs.add(run(installedFor(page) + withoutNetwork(block) + "wait"));
            }
        }

        if (!outputs.isEmpty() || PROOF.containsKey(page.toString())) {
            assertThat(PROOF).containsKey(page.toString());
            assertThat(String.join("", outputs)).containsPattern(PROOF.get(page.toString()));
        }
    }

    /** The launcher reads all its arguments before it obeys {@code --help}. */
    private void parse(String block) throws Exception {
        run("set -n\n" + block);
        for (Matcher line = LAUNCH.matcher(block); line.find(); ) {
            run("./backplane --help " + line.group(1));
        }
    }

    /** Returns the settings that stand for what the page expects of the host. */
    private static String installedFor(Page page) throws Exception {
        return page.toString().equals("cuda.md")
                ? export("BACKPLANE_CUDA_LIBRARY", CudaDriver.standIn()) + install("nvidia-cuda-nvrtc")
                : "";
    }

    /** Puts the pinned wheel in the place of a line that would download it. */
    private static String withoutNetwork(String block) throws IOException {
        Matcher pip = PIP.matcher(block);
        return pip.find() ? block.replace(pip.group(), install(pip.group(1))) : block;
    }

    private static String install(String wheel) throws IOException {
        return export("BACKPLANE_LIBRARY_PATH", Needs.wheel(wheel));
    }

    private static String export(String variable, Path value) {
        return "export %s='%s'\n".formatted(variable, value.toString().replace("'", "'\\''"));
    }

    /** Returns all that a script prints. A server gets SIGTERM once it runs and has a backend. */
    private String run(String script) throws Exception {
        shell = launch.builder(List.of("sh", "-ec", script))
                .redirectErrorStream(true)
                .start();
        shell.getOutputStream().close();
        StringBuilder output = new StringBuilder();
        boolean running = false;
        boolean serving = false;
        try (BufferedReader lines = shell.inputReader(UTF_8)) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                output.append(line).append('\n');
                running |= line.contains("Backplane is running");
                serving |= line.contains("serves as generation");
                if (running && serving) {
                    shell.children().forEach(ProcessHandle::destroy);
                    running = false;
                }
            }
        }
        assertThat(shell.waitFor()).as("%s%n%s", script, output).isZero();
        return output.toString();
    }
}
