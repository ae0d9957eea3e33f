package org.backplane.api;

import static java.util.stream.Collectors.joining;

import java.util.Dictionary;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Filter;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.VersionRange;

/**
 * What a caller needs of a backend. It is immutable: each method returns a stricter requirement.
 *
 * {@snippet :
 * Nvrtc nvrtc = resolver.resolve(Nvrtc.class, Requirement.any().version("[13,14)").functions("nvrtcGetCUBIN"));
 * }
 */
public final class Requirement {
    private static final Requirement ANY = new Requirement(List.of(), null);

    private record Clause(Finding.Code code, String text, Filter filter) {}

    private final List<Clause> clauses;

    private final @Nullable String backend;

    private Requirement(List<Clause> clauses, @Nullable String backend) {
        this.clauses = clauses;
        this.backend = backend;
    }

    /** Returns the requirement that every backend meets. */
    public static Requirement any() {
        return ANY;
    }

    /** Requires the backend of this name. */
    public Requirement backend(String name) {
        String plain = name.strip().toLowerCase(Locale.ROOT);
        Requirement named = and(Finding.Code.BACKEND_MISSING, "the name " + plain, equal(BackendService.NAME, plain));
        return new Requirement(named.clauses, plain);
    }

    /** Returns the name that was required, if any. */
    public Optional<String> backend() {
        return Optional.ofNullable(backend);
    }

    /**
     * Requires a version in an OSGi range: {@code "12.4"} for that or newer, {@code "[12,13)"} for any 12.
     *
     * @throws IllegalArgumentException if the text is not a range
     */
    public Requirement version(String range) {
        VersionRange parsed;
        try {
            parsed = new VersionRange(range);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "'" + range + "' is not a version range: write one such as 12.4 or [12,13)", e);
        }
        String text = parsed.getRight() == null ? "version " + range + " or newer" : "a version in " + range;
        return and(Finding.Code.VERSION_MISMATCH, text, parsed.toFilterString(BackendService.VERSION));
    }

    /** Requires all of these features. */
    public Requirement features(String... features) {
        return andEach(Finding.Code.BACKEND_MISSING, "the feature ", BackendService.FEATURES, features);
    }

    /** Requires all of these functions, by their C names. */
    public Requirement functions(String... functions) {
        return andEach(Finding.Code.MISSING_SYMBOL, "the function ", BackendService.FUNCTIONS, functions);
    }

    /**
     * Requires that the properties of the {@link BackendService} match an LDAP filter.
     *
     * @throws IllegalArgumentException if the text is not a filter
     */
    public Requirement filter(String filter) {
        return and(Finding.Code.BACKEND_MISSING, "a match for " + filter, filter);
    }

    /** Returns a finding for each part that a backend with these service properties does not meet. */
    public List<Finding> unmetBy(Map<String, ?> properties) {
        Dictionary<String, ?> anyCase = FrameworkUtil.asDictionary(properties);
        return clauses.stream()
                .filter(clause -> !clause.filter().match(anyCase))
                .map(clause -> new Finding(
                        clause.code(),
                        "%s %s does not have %s"
                                .formatted(
                                        properties.get(BackendService.NAME),
                                        properties.get(BackendService.VERSION),
                                        clause.text()),
                        "install a backend or a library that has it, or ask for less"))
                .toList();
    }

    private Requirement andEach(Finding.Code code, String noun, String property, String[] values) {
        Requirement all = this;
        for (String value : values) {
            all = all.and(code, noun + value, equal(property, value));
        }
        return all;
    }

    private Requirement and(Finding.Code code, String text, String filter) {
        try {
            Clause clause = new Clause(code, text, FrameworkUtil.createFilter(filter));
            return new Requirement(
                    Stream.concat(clauses.stream(), Stream.of(clause)).toList(), backend);
        } catch (InvalidSyntaxException e) {
            throw new IllegalArgumentException(
                    "not an LDAP filter such as (backplane.version>=12.4): " + e.getMessage(), e);
        }
    }

    private static String equal(String property, String value) {
        return "(" + property + "=" + value.replaceAll("[\\\\*()]", "\\\\$0") + ")";
    }

    @Override
    public String toString() {
        return clauses.isEmpty()
                ? "any backend"
                : clauses.stream().map(Clause::text).collect(joining(" and "));
    }
}
