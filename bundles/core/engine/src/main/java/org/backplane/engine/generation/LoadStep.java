package org.backplane.engine.generation;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.backplane.engine.container.Provider;
import org.backplane.spi.Library;

/**
 * What it takes to load one backend, or one bare library, in this JVM or in a probe's.
 *
 * @param provider the provider's class, or empty to load the libraries and no more
 * @param libraries the preloads, and last the main library; none for a backend in Java
 * @param environment the variables to set first, unless they are set
 * @param global whether the main library's symbols are for all later libraries
 */
public record LoadStep(
        String name, String provider, List<Path> libraries, Map<String, String> environment, boolean global) {
    public static LoadStep bare(List<Path> libraries, boolean global) {
        return new LoadStep("the library", "", libraries, Map.of(), global);
    }

    public static LoadStep of(Provider provider, List<Path> libraries) {
        Optional<Library> library = provider.declaration().library();
        return new LoadStep(
                provider.name(),
                provider.service().getClass().getName(),
                libraries,
                library.map(Library::environment).orElse(Map.of()),
                library.filter(Library::isGlobal).isPresent());
    }
}
