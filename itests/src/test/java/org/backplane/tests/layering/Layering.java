package org.backplane.tests.layering;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** The rules of {@code docs/architecture.md}. */
final class Layering {
    /** The other families whose contracts a family may use. */
    private static final Map<String, Set<String>> BUILT_ON = Map.of(
            "collective", Set.of("device"),
            "transfer", Set.of("device"),
            "module", Set.of("device"),
            "nvidia", Set.of("device", "collective"),
            "ascend", Set.of("device", "collective"));

    private static final Pattern VENDOR =
            Pattern.compile("(?i)nvidia|cuda|cudnn|nvrtc|[nh]ccl|ascend\\b|huawei|nixl|mooncake|tvm");
    /** It names every processor that a file may be built for. */
    private static final String NAMES_PROCESSORS = "org/backplane/linux/elf/ElfImage";

    private static final Pattern CONTAINER_OR_SYSTEM =
            Pattern.compile("org/osgi/\\w+|/proc\\b|org/backplane/(linux|windows|resolver)|unix:");

    private static final Pattern OWN_PACKAGE = Pattern.compile("(org/backplane(?:/[a-z][a-z0-9]*)+)/[A-Z]");
    private static final int MOST_CLASSES = 36;

    /** The standard headers that NVRTC gives to device code, which are no stand-in's source. */
    private static final String DEVICE_HEADERS = "nvidia/nvrtc/include/";

    private static final Pattern GENERATED = Pattern.compile("_(Forwarder|Handle|Binding)(\\$|$)");
    /** All of {@code runtime} but what backends need for raw memory, the log and their caches. */
    private static final Pattern CALL_PATH =
            Pattern.compile("org/backplane/runtime/(?!ShareableMemory|Ffm|Log|CacheEntry)\\w+");
    /** Kernel modules are generations, and are deployed, on the core's own mechanisms. */
    private static final Set<String> BUILT_LIKE_THE_CORE = Set.of("module/tvm-ffi", "module/deploy");

    /** It stands in front of a generated handle, so that an abort passes a close, and must be held like one. */
    private static final String WRAPS_A_HANDLE = "org/backplane/collective/spi/AbortableCommunicator";

    private static final Pattern FAMILY_SPI = Pattern.compile("org/backplane/\\w+/spi/\\w+");
    private static final Pattern FOR_BACKENDS =
            Pattern.compile("org/backplane/((\\w+/)?spi|binding|runtime)/(?!ShareableMemory)\\w+");
    private static final Pattern SAYS_WHO_IMPLEMENTS = Pattern.compile("(Provider|Consumer)Type|PermittedSubclasses");

    private static final Pattern JNI = Pattern.compile("java/lang/(System|Runtime)\\.load(Library)?");
    private static final Pattern LOADS = Pattern.compile(
            ".*/(SymbolLookup\\.libraryLookup|(NativeLoader|DynamicLinker|LibraryCopy)\\.open|BackendContext\\.(bind|openBeside))");

    private final List<String> faults = new ArrayList<>();
    private final Map<String, Part> exporters = new HashMap<>();
    private final Code code;

    private Layering(List<Part> parts) throws Exception {
        code = new Code(parts);
        parts.forEach(part -> part.header("Export-Package").forEach(name -> exporters.put(name, part)));
    }

    static List<String> faults(List<Part> parts) throws Exception {
        Layering layering = new Layering(parts);
        for (Part part : parts) {
            layering.checkManifest(part);
            layering.checkFiles(part);
            layering.checkPackages(part);
            part.classes().forEach((name, text) -> layering.checkClass(part, name, text));
        }
        layering.checkMethods();
        return layering.faults;
    }

    private void checkManifest(Part part) {
        for (String name : part.header("Import-Package")) {
            if (name.startsWith("org.backplane.") && !mayUse(part, exporters.get(name))) {
                faults.add(part.name() + " imports " + name + ", which is in no api bundle below it");
            }
        }
        if (!part.isApi() && !part.header("Export-Package").isEmpty()) {
            faults.add(part.name() + " exports " + part.header("Export-Package") + ", and is no api bundle");
        }
        for (String header : List.of("Require-Bundle", "DynamicImport-Package", "Bundle-NativeCode")) {
            if (!part.header(header).isEmpty()) {
                faults.add(part.name() + " has the header " + header);
            }
        }
    }

    private static boolean mayUse(Part user, Part exporter) {
        return exporter != null
                && (exporter.isCore()
                        || exporter.family().equals(user.family())
                        || BUILT_ON.getOrDefault(user.family(), Set.of()).contains(exporter.family()));
    }

    private void checkPackages(Part part) {
        Map<String, Set<String>> uses = new TreeMap<>();
        Map<String, Integer> sizes = new TreeMap<>();
        part.classes().forEach((name, text) -> {
            String own = name.substring(0, name.lastIndexOf('/'));
            OWN_PACKAGE
                    .matcher(text)
                    .results()
                    .map(found -> found.group(1))
                    .filter(other -> !other.equals(own))
                    .forEach(uses.computeIfAbsent(own, _ -> new TreeSet<>())::add);
            if (!name.matches(".*[$_-].*")) {
                sizes.merge(own, 1, Integer::sum);
            }
        });
        sizes.forEach((name, size) -> {
            if (size > MOST_CLASSES) {
                faults.add(name + " has over " + MOST_CLASSES + " classes");
            }
            if (Code.reachedFrom(name, uses).contains(name)) {
                faults.add(name + " is in a cycle of packages");
            }
        });
    }

    private void checkFiles(Part part) {
        part.entries().forEach((entry, bytes) -> {
            boolean source = entry.matches(".*\\.(c|cc|h)") && !(part.name() + "/" + entry).startsWith(DEVICE_HEADERS);
            if (source || Arrays.equals(Arrays.copyOf(bytes, 4), "\177ELF".getBytes(UTF_8))) {
                faults.add(part.name() + " ships native code: " + entry);
            }
        });
    }

    private void checkClass(Part part, String name, String text) {
        if (part.isCore() && !name.equals(NAMES_PROCESSORS)) {
            forbid(VENDOR, name, text, "is in the core, and names");
        }
        if (name.startsWith("org/backplane/engine/")) {
            forbid(CONTAINER_OR_SYSTEM, name, text, "is in the engine, and names");
        }
        if (!part.isApi() && !part.isBackend()) {
            forbid(FAMILY_SPI, name, text, "is in no backend, and uses");
        }
        if (part.exports(name)
                && code.publicInterfaces.contains(name)
                && !SAYS_WHO_IMPLEMENTS.matcher(text).find()) {
            faults.add(name + " is exported, and neither @ProviderType nor @ConsumerType");
        }
        if (part.isCore() || GENERATED.matcher(name).find()) {
            return;
        }
        if (part.exports(name) && !name.contains("/spi/")) {
            forbid(FOR_BACKENDS, name, text, "is for applications, and uses");
        } else if (!BUILT_LIKE_THE_CORE.contains(part.name()) && !name.equals(WRAPS_A_HANDLE)) {
            forbid(CALL_PATH, name, text, "is not generated, and uses");
        }
    }

    private void forbid(Pattern pattern, String name, String text, String problem) {
        pattern.matcher(text)
                .results()
                .findFirst()
                .ifPresent(found -> faults.add(name + " " + problem + " " + found.group()));
    }

    private void checkMethods() {
        code.nativeMethods.forEach(method -> faults.add(method + " uses JNI"));
        code.calls.forEach((method, callees) -> {
            if (callees.stream().anyMatch(JNI.asMatchPredicate())) {
                faults.add(method + " uses JNI");
            }
            if (method.endsWith(".<clinit>")
                    && code.reachedFrom(method).stream().anyMatch(LOADS.asMatchPredicate())) {
                faults.add(method + " loads a library");
            }
        });
    }
}
