package org.backplane.tests.layering;

import static org.assertj.core.api.Assertions.assertThat;

import aQute.bnd.header.Attrs;
import aQute.bnd.header.Parameters;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/** Lists what a bundle exports, as {@code javap} shows it but with no packages in the names, one line for each item. */
final class Exports {
    private static final String FORMAT = "# Format 1. All that this bundle exports; see docs/contributing.md#the-api.";

    private static final Pattern QUALIFIER = Pattern.compile("\\b([a-z][a-z0-9]*\\.)+(?=[A-Z])");
    private static final Pattern IMPLIED = Pattern.compile(" (toString|hashCode|equals|values|valueOf)\\(");
    private static final Map<String, String> MARKS = new TreeMap<>(Map.of(
            "/ProviderType;", "@ProviderType ",
            "/ConsumerType;", "@ConsumerType ",
            "PermittedSubclasses", "sealed "));

    private Exports() {}

    /** Returns each package under its newest version, which the header has first. bnd marks the others with a tilde. */
    static Parameters packages(Part part) {
        Parameters packages = new Parameters(part.headers().getValue("Export-Package"));
        packages.keySet().removeIf(name -> name.endsWith("~"));
        return packages;
    }

    static List<String> of(Part part) {
        List<String> lines = new ArrayList<>(List.of(FORMAT));
        Map<String, String> classes = part.classes();
        new TreeMap<>(packages(part)).forEach((name, attributes) -> {
            lines.add("");
            lines.add(heading(name, attributes));
            List<String> types = classes.keySet().stream()
                    .filter(type -> type.matches(name.replace('.', '/') + "/[\\w$]+"))
                    .toList();
            Iterator<String> declarations = javap(part, types).iterator();
            Set<String> visible = new HashSet<>();
            for (String type : types) {
                String declaration = declarations.next();
                // In this order a class comes before those nested in it.
                boolean reachable = !type.contains("$") || visible.contains(type.replaceFirst("\\$[^$]*$", ""));
                if (reachable && declaration.startsWith("public ")) {
                    visible.add(type);
                    lines.addAll(describe(declaration, classes.get(type)));
                }
            }
        });
        return lines;
    }

    static String heading(String name, Attrs attributes) {
        String status = attributes.get("status");
        return "package " + name + " " + attributes.getVersion() + (status == null ? "" : " " + status);
    }

    private static List<String> describe(String declaration, String classFile) {
        List<String> lines = declaration
                .lines()
                .map(line -> QUALIFIER.matcher(line).replaceAll("").replaceAll("public |( \\{|;)$", ""))
                .toList();
        StringBuilder marks = new StringBuilder();
        MARKS.forEach((sign, mark) -> marks.append(classFile.contains(sign) ? mark : ""));
        return Stream.concat(
                        Stream.of(marks + lines.getFirst()),
                        lines.stream()
                                .skip(1)
                                .filter(member -> !IMPLIED.matcher(member).find())
                                .sorted())
                .toList();
    }

    /** Returns each type with its members. A run of {@code javap} is slow to start, so one does them all. */
    private static List<String> javap(Part part, List<String> types) {
        List<String> arguments = new ArrayList<>(
                List.of("-protected", "-constants", "-cp", part.jar().toString()));
        arguments.addAll(types);
        StringWriter text = new StringWriter();
        PrintWriter out = new PrintWriter(text);
        int status = ToolProvider.findFirst("javap").orElseThrow().run(out, out, arguments.toArray(String[]::new));
        assertThat(status).as("%s", text).isZero();
        return List.of(text.toString().replaceAll("(?m)^Compiled from .*\n", "").split("\n}\n"));
    }
}
