package org.backplane.tests.module;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.backplane.module.KernelException;
import org.backplane.module.KernelModule;
import org.backplane.module.Tensor;
import org.backplane.runtime.CallStatistics;
import org.junit.jupiter.api.Test;
import org.osgi.framework.ServiceRegistration;

/** The calls of named modules, as a registered {@link CallStatistics} sees them. */
class CallStatisticsTest extends InModules {
    interface Kernels {
        long version();

        void addVersion(Tensor x, Tensor y);
    }

    @Test
    void callsAreRecordedWhileTheServiceIsRegisteredAndThroughSwaps() throws Exception {
        start(Map.of());
        List<String> calls = new CopyOnWriteArrayList<>();
        CallStatistics statistics = (target, method) -> (nanos, failed) -> {
            assertThat(nanos).isPositive();
            calls.add(target + " " + method + (failed ? " failed" : ""));
        };
        modules.load("early", compile("plain.c", "libone.so", 1));
        try (KernelModule module = modules.module("early")) {
            Kernels kernels = module.bind(Kernels.class);
            kernels.version();

            ServiceRegistration<?> registration =
                    container.context().registerService(CallStatistics.class, statistics, null);
            kernels.version();
            assertThatThrownBy(() -> kernels.addVersion(null, null)).isInstanceOf(KernelException.class);
            assertThatThrownBy(() -> call("early", "raise", "text")).isInstanceOf(KernelException.class);
            modules.load("early", compile("plain.c", "libtwo.so", 2));
            assertThat(kernels.version()).isEqualTo(2);
            modules.load("late", folder.resolve("libone.so"));
            assertThat(call("late", "scale", 2.0)).isEqualTo(2.0);
            registration.unregister();
            kernels.version();
        }

        assertThat(calls)
                .contains("modules Modules.load")
                .filteredOn(call -> call.startsWith("module:"))
                .containsExactly(
                        "module:early version",
                        "module:early add_version failed",
                        "module:early raise failed",
                        "module:early version",
                        "module:late scale");
    }
}
