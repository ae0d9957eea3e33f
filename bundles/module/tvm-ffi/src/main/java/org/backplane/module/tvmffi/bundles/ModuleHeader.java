package org.backplane.module.tvmffi.bundles;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.backplane.module.KernelModule;

/** Reads {@code Backplane-Module: saxpy, blur;library=libfilters.so}. The library is {@code libNAME.so} or {@code NAME.dll} by default. */
final class ModuleHeader {
    private static final Pattern CLAUSE = Pattern.compile(
            "\\s*+([^,;=\"\\s]++)\\s*+(?:;\\s*+(?i:library)\\s*+:?=\\s*+(?:\"([^\"/]++)\"|([^,;\"/\\s]++))\\s*+)?(?:,\\s*+|$)");

    private ModuleHeader() {}

    /** Returns the file name of each module. */
    static Map<String, String> parse(String header) {
        Map<String, String> libraries = new LinkedHashMap<>();
        Matcher clause = CLAUSE.matcher(header);
        int at = 0;
        do {
            if (!clause.region(at, header.length()).lookingAt()) {
                throw new IllegalArgumentException(
                        "cannot read '%s: %s': write NAME or NAME;library=FILE, with commas between modules"
                                .formatted(KernelModule.HEADER, header));
            }
            String name = clause.group(1);
            String file = clause.group(2) != null ? clause.group(2) : clause.group(3);
            if (libraries.put(name, file != null ? file : System.mapLibraryName(name)) != null) {
                throw new IllegalArgumentException(
                        KernelModule.HEADER + " has " + name + " twice: give each module its own name");
            }
            at = clause.end();
        } while (at < header.length());
        return libraries;
    }
}
