package org.backplane.transfer.nixl;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.backplane.transfer.TransferAgents;
import org.backplane.transfer.spi.CheckedAgents;
import org.osgi.service.component.annotations.Component;

/** Declares the {@code nixl} backend. */
@Component
public final class NixlProvider implements BackendProvider {
    private static final String NAME = "nixl";
    private static final String LIBRARY = "libnixl_capi.so";
    private static final String INSTALL = "install NIXL (pip install --no-deps nixl-cu12, or nixl-cu13)";

    @Override
    public Declaration declare() {
        Library library = Library.named(LIBRARY)
                .withVariables("NIXL_PREFIX")
                .withWheelFolders(".nixl_cu13.mesonpy.libs", ".nixl_cu12.mesonpy.libs")
                .withInstallFolders("/opt/nvidia/nvda_nixl", "/usr/local/nixl")
                .withLifetime(Library.Lifetime.ONCE_PER_PROCESS)
                .withInstallHint(INSTALL);
        return Declaration.of(NAME, TransferAgents.class).withRanking(20).withLibrary(withTameUcx(library));
    }

    private static Library withTameUcx(Library library) {
        Library tame = library
                // UCX would catch the faults that the JVM causes on purpose, and take SIGHUP.
                .withEnvironment("UCX_ERROR_SIGNALS", "")
                .withEnvironment("UCX_DEBUG_SIGNO", "0")
                // It would rewrite the C library's munmap under running threads.
                .withEnvironment("UCX_MEM_EVENTS", "n")
                // Its warnings would go to standard output, among a command's JSON.
                .withEnvironment("UCX_LOG_FILE", "stderr");
        // The wheel's module for AWS's adapter loads the host's libnl beside the wheel's, which crashes at exit.
        return Files.exists(Path.of("/sys/module/efa")) ? tame : tame.withEnvironment("UCX_MODULES", "^efa");
    }

    @Override
    public void open(BackendContext context) throws IOException {
        NixlBinding nixl = context.bind(NixlBinding.class);
        if (nixl.isStub()) {
            throw new BackendUnavailableException(
                    Finding.Code.STUB_LIBRARY, "this is the stub of NIXL's Rust crate", INSTALL);
        }
        wheelVersion(context.openBeside(LIBRARY).path()).ifPresent(context::version);
        NixlEngines engines = new NixlEngines(nixl);
        context.feature(TransferAgents.OTHER_PROCESSES);
        context.feature(TransferAgents.SHARED_MEMORY);
        context.provide(TransferAgents.class, new CheckedAgents(context, NAME, engines));
        context.check(engines::check);
    }

    /** The C API has no version, but a wheel has its own in the name of a folder. */
    private static Optional<LibraryVersion> wheelVersion(Path library) throws IOException {
        Path folder = requireNonNull(library.getParent());
        Matcher wheel = Pattern.compile("\\.(\\w+)\\.mesonpy\\.libs").matcher(String.valueOf(folder.getFileName()));
        if (!wheel.matches()) {
            return Optional.empty();
        }
        Pattern info = Pattern.compile(wheel.group(1) + "-(\\d.*)\\.dist-info");
        try (Stream<Path> installed = Files.list(requireNonNull(folder.getParent()))) {
            return installed
                    .map(path -> info.matcher(path.getFileName().toString()))
                    .filter(Matcher::matches)
                    .map(name -> new LibraryVersion(name.group(1)))
                    .findFirst();
        }
    }
}
