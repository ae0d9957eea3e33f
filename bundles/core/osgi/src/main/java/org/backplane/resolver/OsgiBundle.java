package org.backplane.resolver;

import java.io.IOException;
import java.net.URL;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.CRC32;
import org.backplane.api.BackendService;
import org.backplane.api.LibraryVersion;
import org.backplane.engine.container.BackendBundle;
import org.backplane.engine.container.CallerLookup;
import org.backplane.engine.container.GenerationInfo;
import org.backplane.engine.container.ServicePublisher;
import org.backplane.spi.Declaration;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;
import org.osgi.framework.Version;
import org.osgi.framework.wiring.BundleWiring;

/**
 * A bundle as the engine sees it.
 *
 * @param resolver the resolver's own context
 */
record OsgiBundle(Bundle bundle, BundleContext resolver) implements BackendBundle {
    @Override
    public long id() {
        return bundle.getBundleId();
    }

    @Override
    public String name() {
        return String.valueOf(bundle.getSymbolicName());
    }

    @Override
    public LibraryVersion version() {
        Version version = bundle.getVersion();
        return new LibraryVersion(version.getMajor() + "." + version.getMinor() + "." + version.getMicro());
    }

    @Override
    public Map<String, URL> libraries() {
        return BundleFiles.libraries(bundle);
    }

    @Override
    public long classChecksum() throws IOException {
        CRC32 classes = new CRC32();
        BundleFiles.visit(bundle.adapt(BundleWiring.class), "*.class", (_, content) -> classes.update(content));
        return classes.getValue();
    }

    @Override
    public void preloadClasses() throws IOException {
        ClassPreloader.preload(bundle);
    }

    @Override
    public CallerLookup callers() {
        return new CallingBundles(bundle, resolver);
    }

    @Override
    public Map<String, Object> serviceProperties(Declaration declaration, GenerationInfo generation) {
        LibraryVersion version = generation.version();
        Map<String, Object> properties = new HashMap<>();
        properties.put(Constants.SERVICE_RANKING, declaration.ranking());
        properties.put(BackendService.NAME, declaration.name());
        properties.put(BackendService.VERSION, new Version(version.major(), version.minor(), version.patch()));
        properties.put(
                BackendService.CONTRACTS,
                declaration.contracts().stream().map(Class::getName).toList());
        properties.put(
                BackendService.FEATURES, generation.features().stream().sorted().toList());
        properties.put(
                BackendService.FUNCTIONS,
                generation.symbols().entrySet().stream()
                        .filter(Map.Entry::getValue)
                        .map(Map.Entry::getKey)
                        .toList());
        generation.path().ifPresent(file -> properties.put(BackendService.PATH, file.toString()));
        return Map.copyOf(properties);
    }

    @Override
    public ServicePublisher publisherOf(BackendService service) {
        return new BackendServices(bundle, service);
    }
}
