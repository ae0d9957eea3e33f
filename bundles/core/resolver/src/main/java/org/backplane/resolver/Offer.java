package org.backplane.resolver;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import org.backplane.api.BackendService;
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
        Map<String, Object> properties) {

    static Offer of(
            Provider provider,
            LibraryVersion version,
            Optional<Path> path,
            Set<String> features,
            SortedMap<String, Boolean> symbols) {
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
        return new Offer(provider.name(), version, path, Set.copyOf(features), symbols, Map.copyOf(properties));
    }
}
