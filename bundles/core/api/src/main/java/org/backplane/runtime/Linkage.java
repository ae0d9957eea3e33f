package org.backplane.runtime;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.api.UnsupportedFunctionException;
import org.backplane.binding.Upcall;
import org.backplane.spi.NativeLibrary;
import org.jspecify.annotations.Nullable;

/** Connects one generated binding to one library: finds its functions, and explains those that are missing. */
public final class Linkage {
    /** A function's symbol in the versions from {@code since} up to {@code before}. An empty bound is open. */
    public record Variant(String symbol, String since, String before) {
        boolean covers(LibraryVersion version) {
            return (since.isEmpty() || version.compareTo(new LibraryVersion(since)) >= 0)
                    && (before.isEmpty() || version.compareTo(new LibraryVersion(before)) < 0);
        }

        String range() {
            if (before.isEmpty()) {
                return since + " or newer";
            }
            return since.isEmpty() ? "older than " + before : "from " + since + " to before " + before;
        }
    }

    private final NativeLibrary library;
    private final Set<UpcallStub<?>> upcalls;
    private final Map<String, Boolean> symbols = new HashMap<>();
    private final Map<String, Gap> gaps = new HashMap<>();
    private final List<String> missing = new ArrayList<>();
    private @Nullable LibraryVersion version;

    private record Gap(String symbol, Finding.Code code, String problem, String fix) {}

    /** Links to a library. The binding's lasting upcalls stay in the given thread-safe set until they are freed. */
    public Linkage(NativeLibrary library, Set<UpcallStub<?>> upcalls) {
        this.library = library;
        this.upcalls = upcalls;
    }

    /** Returns the address for a method whose symbol is the same in all versions, or 0. */
    public long link(String method, boolean optional, String symbol) {
        long address = library.unsafeAddress(symbol);
        symbols.merge(symbol, address != 0, Boolean::logicalOr);
        if (address == 0) {
            gaps.put(method, new Gap(symbol, Finding.Code.MISSING_SYMBOL, "lacks it", "use a release that has it"));
            if (!optional) {
                missing.add(symbol);
            }
        }
        return address;
    }

    /** Returns the address of the variant for the library's version, or 0. */
    public long link(String method, boolean optional, Variant... variants) {
        for (Variant variant : variants) {
            if (variant.covers(requireNonNull(version))) {
                return link(method, optional, variant.symbol());
            }
        }
        String symbol = variants[0].symbol();
        String ranges = Stream.of(variants).map(Variant::range).collect(joining(", or "));
        symbols.putIfAbsent(symbol, false);
        gaps.put(
                method,
                new Gap(symbol, Finding.Code.VERSION_MISMATCH, "is outside its versions", "use a version " + ranges));
        return 0;
    }

    public void setVersion(LibraryVersion version) {
        this.version = requireNonNull(version, "the @VersionSource method returned null");
    }

    /** Throws a finding that names every required function that was not found so far. */
    public void verify() {
        if (!missing.isEmpty()) {
            throw new BackendUnavailableException(
                    Finding.Code.MISSING_SYMBOL,
                    describeLibrary() + " lacks " + String.join(", ", missing),
                    "check that this is the right library, and that it is recent enough");
        }
    }

    /** Returns the error of a method's stub. */
    public RuntimeException unsupported(String method) {
        Gap gap = gaps.get(method);
        if (gap == null) {
            return new IllegalStateException(method + " has a version range, so @VersionSource cannot call it");
        }
        String message = gap.symbol() + " is unavailable: " + describeLibrary() + " " + gap.problem();
        return new UnsupportedFunctionException(gap.symbol(), new Finding(gap.code(), message, gap.fix()));
    }

    private String describeLibrary() {
        return library.path() + (version == null ? "" : " (version " + version + ")");
    }

    public <T> Upcall<T> upcall(CallbackType type, T callback) {
        return UpcallStub.lasting(type, callback, upcalls);
    }

    public Optional<LibraryVersion> version() {
        return Optional.ofNullable(version);
    }

    /** Returns each function's C name, and whether it can be called. */
    public Map<String, Boolean> symbols() {
        return Map.copyOf(symbols);
    }
}
