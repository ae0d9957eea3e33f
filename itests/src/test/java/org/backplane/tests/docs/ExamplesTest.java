package org.backplane.tests.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.backplane.collective.Collectives;
import org.backplane.module.Modules;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.nvidia.runtime.CudaRuntime;
import org.backplane.testkit.Container;
import org.backplane.tests.cuda.CudaDriver;
import org.backplane.tests.cudart.CudartStandIn;
import org.backplane.tests.cudnn.CudnnLibraries;
import org.backplane.tests.support.Checkout;
import org.backplane.tests.support.Needs;
import org.backplane.transfer.TransferAgents;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.io.TempDir;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;

/**
 * Runs the docs' Java in one framework with every bundle: on the real NVRTC and TVM-FFI, on stand-ins for what needs
 * a GPU, and on the backends in Java. {@link PagesTest} ties the pages to this code.
 */
class ExamplesTest {
    @TempDir
    static Path folder;

    private static Container container;

    @BeforeAll
    static void start() throws Exception {
        Map<String, String> settings = Map.of(
                "backplane.cuda.library", CudaDriver.standIn().toString(),
                "backplane.cudart.library", CudartStandIn.compile(folder, 13).toString(),
                "backplane.cudnn.library",
                        CudnnLibraries.standIn(folder.resolve("cudnn")).toString(),
                "backplane.nvrtc.library", Needs.wheel("nvidia-cuda-nvrtc").toString(),
                "backplane.kernels.include", CudaDriver.headers().toString(),
                "backplane.tvm-ffi.library", Needs.wheel("apache-tvm-ffi").toString(),
                "backplane.prefer", "host, local-transfer",
                "backplane.probe.timeout", "90s");
        container = CudaDriver.framework(
                folder,
                settings,
                CudaRuntime.class,
                Cudnn.class,
                Collectives.class,
                Modules.class,
                TransferAgents.class);
        try (Stream<Path> jars = Files.list(Checkout.home().resolve("bundles"))) {
            // All are installed before any starts, since they import from one another.
            List<Bundle> bundles = new ArrayList<>();
            for (Path jar :
                    jars.filter(each -> each.toString().endsWith(".jar")).toList()) {
                if (jar.getFileName().toString().matches("backplane.*|.*gogo.runtime.*")) {
                    try {
                        bundles.add(
                                container.context().installBundle(jar.toUri().toString()));
                    } catch (BundleException e) {
                        // The container has the core and cuda already, from the class path.
                        assertThat(e.getType()).as("%s", e).isEqualTo(BundleException.DUPLICATE_BUNDLE_ERROR);
                    }
                }
            }
            for (Bundle bundle : bundles) {
                bundle.start();
            }
        }
        container.resolver().awaitBackends();
    }

    @AfterAll
    static void stop() throws Exception {
        CudaDriver.stop(container);
    }

    @Nested
    class Core extends CoreExamples {
        Core() {
            super(container, folder);
        }
    }

    @Nested
    class Nvidia extends NvidiaExamples {
        Nvidia() {
            super(container);
        }
    }

    @Nested
    class Contracts extends ContractExamples {
        Contracts() {
            super(container, folder);
        }
    }

    @Nested
    class Tables extends ReferenceTables {
        Tables() {
            super(container);
        }
    }
}
