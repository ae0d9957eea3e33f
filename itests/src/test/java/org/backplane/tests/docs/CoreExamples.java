package org.backplane.tests.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.api.LibraryVersion;
import org.backplane.api.Requirement;
import org.backplane.api.UnsupportedFunctionException;
import org.backplane.binding.Binding;
import org.backplane.binding.ByValue;
import org.backplane.binding.Length;
import org.backplane.binding.OptionalFunction;
import org.backplane.binding.Out;
import org.backplane.binding.Struct;
import org.backplane.binding.Supports;
import org.backplane.binding.Symbol;
import org.backplane.binding.VersionSource;
import org.backplane.nvidia.Nvrtc;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.backplane.testkit.BundleBuilder;
import org.backplane.testkit.CCompiler;
import org.backplane.testkit.Container;
import org.backplane.tests.docs.waiting.NeedsNvrtc;
import org.junit.jupiter.api.Test;
import org.osgi.framework.ServiceRegistration;

/** From {@code bindings.md} and {@code resolver.md}. */
abstract class CoreExamples {
    @SuppressWarnings("ArrayRecordComponent")
    @Struct
    record Properties(
            @Length(256) String name,
            long memory,
            @Length(3) int[] maxGrid,
            MemorySegment next) {}

    @Binding
    interface Described {
        @ByValue
        Properties properties();
    }

    @Binding
    interface Driver {
        int driverVersion();

        @VersionSource
        default LibraryVersion version() {
            return LibraryVersion.of(driverVersion() / 1000, driverVersion() % 1000 / 10);
        }

        @Symbol("memAlloc_v2")
        int alloc(@Out long[] pointer, long bytes);

        @Symbol(before = "13")
        @Symbol(value = "elapsed_v2", since = "13")
        int elapsed(@Out float[] millis);

        @Symbol(value = "edges", before = "13")
        int oldEdges(@Out long[] count);

        @Symbol(value = "edges", since = "13")
        int edges(MemorySegment data, @Out long[] count);

        @Supports("edges")
        boolean hasEdgeData();

        @OptionalFunction
        int prefetch(long pointer);
    }

    /** It has no constructor for the probe to call, so only its library's loading is probed. */
    private record Provider(Path library, CompletableFuture<Driver> driver, CompletableFuture<Described> described)
            implements BackendProvider {
        @Override
        public Declaration declare() {
            return Declaration.of("driver")
                    .withLibrary(Library.named("libdriver.so")
                            .withInstallFolders(library.getParent().toString()));
        }

        @Override
        public void open(BackendContext context) {
            driver.complete(context.bind(Driver.class));
            described.complete(context.bind(Described.class));
        }
    }

    private final Container container;
    private final BackendResolver resolver;
    private final Path folder;

    CoreExamples(Container container, Path folder) {
        this.container = container;
        this.resolver = container.resolver();
        this.folder = folder;
    }

    @Test
    void aBindingFollowsItsLibrarysVersion() throws Exception {
        Path library = CCompiler.compile("docs/driver.c", folder.resolve("driver/libdriver.so"));
        Provider provider = new Provider(library, new CompletableFuture<>(), new CompletableFuture<>());
        ServiceRegistration<?> registration =
                container.context().registerService(BackendProvider.class, provider, null);
        try {
            assertThat(resolver.awaitBackend("driver").version()).hasValue(LibraryVersion.of(13, 1));
            Driver driver = provider.driver().get();
            long[] pointer = new long[1];
            float[] millis = new float[1];
            long[] count = new long[1];

            assertThat(List.of(
                            driver.alloc(pointer, 8), driver.elapsed(millis), driver.edges(MemorySegment.NULL, count)))
                    .containsOnly(0);
            assertThat(List.<Object>of(pointer[0], millis[0], count[0], driver.hasEdgeData()))
                    .containsExactly(0x1008L, 1.5f, 3L, true);
            assertThatThrownBy(() -> driver.oldEdges(count)).isInstanceOf(UnsupportedFunctionException.class);
            assertThatThrownBy(() -> driver.prefetch(0)).isInstanceOf(UnsupportedFunctionException.class);
            assertThat(provider.described().get().properties())
                    .extracting(Properties::name, Properties::memory, Properties::maxGrid)
                    .containsExactly("card", 1L << 33, new int[] {7, 8, 9});
        } finally {
            registration.unregister();
        }
    }

    @Test
    void aRequirementChoosesByVersionAndFeature() {
        Nvrtc recent = resolver.resolve(
                Nvrtc.class, Requirement.any().version("[13,14)").features("sm_90"));

        assertThat(recent.version().major()).isEqualTo(13);
    }

    @Test
    void aComponentExistsOnlyWhileItsBackendDoes() throws Exception {
        container.start(
                new BundleBuilder("waiting").containing(NeedsNvrtc.class).build());
        container.service(Runnable.class);

        resolver.disable("nvrtc");
        try {
            // The thread that registered the condition may be the one to take it away.
            while (!container.references(Runnable.class, null).isEmpty()) {
                Thread.sleep(10);
            }
            assertThat(resolver.awaitBackend("nvrtc").state()).isEqualTo(BackendStatus.State.DISABLED);
        } finally {
            resolver.enable("nvrtc");
            resolver.awaitBackends();
        }
        container.service(Runnable.class);
    }
}
