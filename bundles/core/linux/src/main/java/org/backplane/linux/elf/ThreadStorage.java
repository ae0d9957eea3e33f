package org.backplane.linux.elf;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.backplane.api.Finding;
import org.jspecify.annotations.Nullable;

/** Works out the tunable that gives a library enough static thread-local storage, which glibc fixes at the start. */
final class ThreadStorage {
    private static final String TUNABLE = "glibc.rtld.optional_static_tls=";
    private static final Pattern PRESENT = Pattern.compile(Pattern.quote(TUNABLE) + "(\\d{1,12})");

    /** An old generation keeps its storage while the next one loads, and glibc reuses only what was freed last. */
    private static final int GENERATIONS = 4;

    private static final int PAGE = 4096;

    private ThreadStorage() {}

    /** {@code tunables} is this process's {@code GLIBC_TUNABLES}, whose other values the fix keeps. */
    static Finding explain(Finding finding, DependencyTree inspection, @Nullable String tunables) {
        long needed = inspection.parts().values().stream()
                .filter(part -> !ElfInspector.isSharedRuntime(part.soname().orElse("")))
                .mapToLong(ElfFile::threadStorage)
                .sum();
        List<String> others =
                new ArrayList<>(tunables == null || tunables.isEmpty() ? List.of() : List.of(tunables.split(":")));
        long present = PRESENT.matcher(String.join(":", others))
                .results()
                .mapToLong(value -> Long.parseLong(value.group(1)))
                .sum();
        others.removeIf(each -> each.startsWith(TUNABLE));
        others.add(TUNABLE + (Math.ceilDiv(present + GENERATIONS * needed, PAGE) + 1) * PAGE);
        return new Finding(
                finding.code(),
                finding.message() + "; it has " + needed + " bytes of thread-local data",
                "start the JVM with GLIBC_TUNABLES=" + String.join(":", others)
                        + ", or build the library without -ftls-model=initial-exec");
    }
}
