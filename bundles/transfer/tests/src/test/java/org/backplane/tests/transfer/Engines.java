package org.backplane.tests.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.NetworkInterface;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.backplane.api.Requirement;
import org.backplane.device.Accelerator;
import org.backplane.testkit.CCompiler;
import org.backplane.testkit.Container;
import org.backplane.tests.support.Needs;
import org.backplane.transfer.AgentOptions;
import org.backplane.transfer.TransferAgent;
import org.backplane.transfer.TransferAgents;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;

/**
 * A framework with every transfer backend: the real NIXL, and a stand-in for Mooncake.
 *
 * <p>{@code -Dbackplane.test.mooncake=FILE} takes a real Mooncake instead, inside a network namespace.
 */
record Engines(Container container, Path folder, Path nixl, Path mooncake) implements AutoCloseable {
    static final String LOCAL = "local-transfer";
    static final String NIXL = "nixl";
    static final String MOONCAKE = "mooncake";
    static final Duration PATIENCE = Duration.ofSeconds(90);

    static Engines start(Path folder) throws Exception {
        return start(folder, folder.resolve("cache"), Needs.wheel("nixl-cu12"), mooncake(folder));
    }

    static Engines start(Path folder, Path cache, Path nixl, Path mooncake) throws BundleException {
        Container container =
                new Container(folder, settings(cache, nixl, mooncake), TransferAgents.class, Accelerator.class);
        return in(container, folder, nixl, mooncake);
    }

    static Map<String, String> settings(Path cache, Path nixl, Path mooncake) {
        return Map.of(
                "backplane.cache", cache.toString(),
                "backplane.nixl.library", nixl.toString(),
                "backplane.mooncake.library", mooncake.toString(),
                "backplane.probe.timeout", "90s",
                "backplane.swap.drain", "90s");
    }

    static Engines in(Container container, Path folder, Path nixl, Path mooncake) throws BundleException {
        for (String bundle : List.of("device-api", "device-host", "transfer-api")) {
            container.built("backplane-" + bundle);
        }
        for (String backend : List.of("local", NIXL, MOONCAKE)) {
            container.built("backplane-transfer-" + backend);
        }
        return new Engines(container, folder, nixl, mooncake);
    }

    static Path mooncake(Path folder) throws Exception {
        String real = System.getProperty("backplane.test.mooncake");
        if (real == null) {
            Needs.cCompiler();
            return CCompiler.compile("transfer/mooncake.c", folder.resolve("libtransfer_engine.so"));
        }
        assertThat(NetworkInterface.networkInterfaces().map(NetworkInterface::getName))
                .as("the real Mooncake binds every address, so it needs a network namespace")
                .containsExactly("lo");
        return Path.of(real);
    }

    TransferAgents of(String backend) {
        return container
                .resolver()
                .resolve(TransferAgents.class, Requirement.any().backend(backend));
    }

    TransferAgent newAgent(String backend, String name) {
        return newAgent(backend, name, AgentOptions.defaults().transport());
    }

    TransferAgent newAgent(String backend, String name, AgentOptions.Transport transport) {
        return of(backend)
                .newAgent(
                        name, AgentOptions.defaults().withNetworkInterface("lo").withTransport(transport));
    }

    Bundle bundle(String backend) throws BundleException {
        return container.built("backplane-transfer-" + backend.replace("-transfer", ""));
    }

    @Override
    public void close() throws BundleException {
        container.close();
    }
}
