package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.backplane.tests.support.Outcomes.mapped;

import java.nio.file.Path;
import org.backplane.api.BackendService;
import org.backplane.api.BackendStatus;
import org.backplane.fixture.prepared.PreparedProvider;
import org.backplane.testkit.BundleBuilder;
import org.backplane.testkit.CCompiler;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.Test;
import org.osgi.framework.Bundle;

class PreparationTest extends InFramework {
    /** The library aborts or takes SIGSEGV in any process that was not prepared. */
    @Test
    void theProbeAndTheJvmArePreparedAlike() throws Exception {
        Needs.cCompiler();
        Path helper = CCompiler.compile("faulty.c", folder.resolve("wheel.libs/libhelper.so"));
        Path library = CCompiler.compile(
                        "faulty.c",
                        folder.resolve("wheel/libfaulty.so"),
                        "-include",
                        "string.h",
                        "-include",
                        "dlfcn.h",
                        "-DON_LOAD=signal(SIGSEGV, handler);"
                                + "if (strcmp(getenv(\"FAULTY_MODE\"), \"calm\") || !strchr(getenv(\"PATH\"), '/')) abort()",
                        "-DON_CHECK=return dlsym(dlopen(NULL, RTLD_NOW), \"idle\") ? 7 : 0",
                        "-Wl,-rpath,$ORIGIN/../wheel.libs",
                        helper.toString())
                .toRealPath();
        start("backplane.prepared.library", library.toString());
        Bundle bundle = container.start(
                new BundleBuilder("prepared").containing(PreparedProvider.class).build());

        BackendStatus status = resolver.awaitBackend("prepared");

        assertThat(status.findings()).isEmpty();
        assertThat(status.path()).contains(library);
        assertThat(mapped(library)).isEmpty();
        assertThat(container
                        .service(BackendService.class, "(backplane.name=prepared)")
                        .features())
                .containsExactly("check 7");

        bundle.stop();
        bundle.start();
        assertThat(resolver.awaitBackend("prepared").tried())
                .containsExactly(new BackendStatus.Attempt(library.toString(), "already loaded"));
    }
}
