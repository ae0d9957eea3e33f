package org.backplane.resolver;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import org.backplane.api.BackendService;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.osgi.framework.Constants;
import org.osgi.framework.Version;

/** What a generation offers, as plain values that refer to no class of its bundle. */
record Offer(
        String name,
        LibraryVersion version,
        Optional<Path> path,
        Set<String> features,
        SortedMap<String, Boolean> symbols,
        List<Finding> warnings,
        Map<String, Object> properties) {

    static Offer of(Provider provider, GenerationBuilder built, List<Finding> warnings) {
        Version bundle = provider.bundle().getVersion();
        LibraryVersion version = built.reportedVersion()
                .orElseGet(() ->
                        new LibraryVersion(bundle.getMajor() + "." + bundle.getMinor() + "." + bundle.getMicro()));
        Optional<Path> path = built.path();
        Set<String> features = built.features();
        SortedMap<String, Boolean> symbols = built.symbols();
        Map<String, Object> properties = new HashMap<>();
        properties.put(Constants.SERVICE_RANKING, provider.declaration().ranking());
        properties.put(BackendService.NAME, provider.name());
        properties.put(BackendService.VERSION, new Version(version.major(), version.minor(), version.patch()));
        properties.put(BackendService.CONTRACTS, provider.contractNames());
        properties.put(BackendService.FEATURES, features.stream().sorted().toList());
        properties.put(
                BackendService.FUNCTIONS,
                symbols.entrySet().stream()
                        .filter(Map.Entry::getValue)
                        .map(Map.Entry::getKey)
                        .toList());
        path.ifPresent(file -> properties.put(BackendService.PATH, file.toString()));
        return new Offer(provider.name(), version, path, features, symbols, warnings, Map.copyOf(properties));
    }
}
