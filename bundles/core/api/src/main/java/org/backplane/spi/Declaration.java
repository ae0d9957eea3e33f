package org.backplane.spi;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.api.Contract;
import org.jspecify.annotations.Nullable;

/** What the core must know of a backend before it loads anything. It is immutable. */
public final class Declaration {
    private static final Pattern NAME = Pattern.compile("[a-z][a-z0-9]*+(-[a-z0-9]++)*+");

    private final String name;
    private final List<Class<?>> contracts;
    private final int ranking;
    private final List<String> needs;
    private final @Nullable Library library;
    private final Map<String, String> settings;
    private final @Nullable String companion;

    private Declaration(
            String name,
            List<Class<?>> contracts,
            int ranking,
            List<String> needs,
            @Nullable Library library,
            Map<String, String> settings,
            @Nullable String companion) {
        this.companion = companion;
        this.settings = settings;
        this.name = name;
        this.contracts = contracts;
        this.ranking = ranking;
        this.needs = needs;
        this.library = library;
    }

    /**
     * Declares a backend in Java alone, with ranking 0.
     *
     * @param name lower-case letters, digits and hyphens, since it becomes part of settings
     * @throws IllegalArgumentException if the name has other characters, or a class is not a {@link Contract}
     */
    public static Declaration of(String name, Class<?>... contracts) {
        for (Class<?> contract : contracts) {
            if (!contract.isAnnotationPresent(Contract.class)) {
                throw new IllegalArgumentException(contract.getName() + " is not a contract: mark it with @Contract");
            }
        }
        return new Declaration(checked(name), List.of(contracts), 0, List.of(), null, Map.of(), null);
    }

    private static String checked(String name) {
        if (!NAME.matcher(name).matches()) {
            throw new IllegalArgumentException(
                    "'" + name + "' is not a backend name: use lower-case letters, digits and hyphens, as in my-zlib");
        }
        return name;
    }

    /** Sets the ranking. The higher one is chosen first. */
    public Declaration withRanking(int ranking) {
        return new Declaration(name, contracts, ranking, needs, library, settings, companion);
    }

    /**
     * Sets the backends that this one needs. It loads after them, leaves before them, loads again when they are
     * swapped, and keeps their libraries mapped.
     */
    public Declaration withNeeds(String... backends) {
        return new Declaration(
                name,
                contracts,
                ranking,
                Stream.of(backends).map(Declaration::checked).toList(),
                library,
                settings,
                companion);
    }

    /**
     * Names a backend whose devices or live objects this one takes, although it does not need that one. Where that one is
     * isolated, this one is too, and shares its worker.
     */
    public Declaration withCompanion(String backend) {
        return new Declaration(name, contracts, ranking, needs, library, settings, checked(backend));
    }

    /** Makes the backend native. */
    public Declaration withLibrary(Library library) {
        return new Declaration(
                name, contracts, ranking, needs, requireNonNull(library, "library"), settings, companion);
    }

    /**
     * Describes a setting that the backend reads with {@link BackendContext#setting}, for configuration tools, and so
     * that it is not taken for a mistyped key while the backend is unavailable.
     */
    public Declaration withSetting(String key, String description) {
        Map<String, String> more = new HashMap<>(settings);
        more.put(key, description);
        return new Declaration(name, contracts, ranking, needs, library, Map.copyOf(more), companion);
    }

    public String name() {
        return name;
    }

    public List<Class<?>> contracts() {
        return contracts;
    }

    public int ranking() {
        return ranking;
    }

    public Optional<String> companion() {
        return Optional.ofNullable(companion);
    }

    public List<String> needs() {
        return needs;
    }

    /** Returns the description of each setting, by its key without {@code backplane.<backend>.}. */
    public Map<String, String> settings() {
        return settings;
    }

    public Optional<Library> library() {
        return Optional.ofNullable(library);
    }
}
