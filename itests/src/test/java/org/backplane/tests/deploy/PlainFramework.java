package org.backplane.tests.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.backplane.tests.support.Checkout;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.FrameworkEvent;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.launch.Framework;
import org.osgi.framework.launch.FrameworkFactory;
import org.osgi.framework.wiring.FrameworkWiring;

/** A framework with its defaults. It shares no class of Backplane with the test, which can only type commands. */
final class PlainFramework implements AutoCloseable {
    private static final String GOGO = "org.apache.felix.service.command.";

    private final Framework framework;

    PlainFramework(String name, Path folder) throws Exception {
        FrameworkFactory factory = name.equals("Felix") ? new org.apache.felix.framework.FrameworkFactory() : equinox();
        framework = factory.newFramework(Map.of(
                Constants.FRAMEWORK_STORAGE,
                folder.resolve("storage").toString(),
                "backplane.cache",
                folder.resolve("cache").toString()));
        framework.start();
    }

    /** Its jar is signed, so it cannot share a class loader, and with that the OSGi packages, with Felix. */
    private static FrameworkFactory equinox() throws Exception {
        URL jar = Built.file("itests/target/containers/org.eclipse.osgi.jar")
                .toUri()
                .toURL();
        return (FrameworkFactory) new URLClassLoader(new URL[] {jar}, PlainFramework.class.getClassLoader())
                .loadClass("org.eclipse.osgi.launch.EquinoxFactory")
                .getConstructor()
                .newInstance();
    }

    /** Returns the launcher's bundles but for Gogo's own commands and console. */
    static List<Path> jars() throws IOException {
        try (Stream<Path> files = Files.list(Checkout.home().resolve("bundles"))) {
            return files.filter(file -> file.toString().matches("(?!.*gogo\\.(command|shell)).*\\.jar"))
                    .sorted()
                    .toList();
        }
    }

    BundleContext context() {
        return framework.getBundleContext();
    }

    Bundle bundle(String symbolicName) {
        return Stream.of(context().getBundles())
                .filter(bundle -> symbolicName.equals(bundle.getSymbolicName()))
                .findFirst()
                .orElseThrow();
    }

    String run(String commands) throws Exception {
        ServiceReference<?> reference = context().getAllServiceReferences(GOGO + "CommandProcessor", null)[0];
        Bundle gogo = reference.getBundle();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (AutoCloseable session = (AutoCloseable) gogo.loadClass(GOGO + "CommandProcessor")
                .getMethod("createSession", InputStream.class, OutputStream.class, OutputStream.class)
                .invoke(context().getService(reference), InputStream.nullInputStream(), out, out)) {
            gogo.loadClass(GOGO + "CommandSession")
                    .getMethod("execute", CharSequence.class)
                    .invoke(session, commands);
        }
        return out.toString(UTF_8);
    }

    void refresh(Bundle bundle) throws Exception {
        CompletableFuture<FrameworkEvent> done = new CompletableFuture<>();
        framework.adapt(FrameworkWiring.class).refreshBundles(List.of(bundle), done::complete);
        assertThat(done.get().getType()).isEqualTo(FrameworkEvent.PACKAGES_REFRESHED);
    }

    @Override
    public void close() throws BundleException, InterruptedException {
        framework.stop();
        framework.waitForStop(0);
    }
}
