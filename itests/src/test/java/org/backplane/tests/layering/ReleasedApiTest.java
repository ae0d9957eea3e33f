package org.backplane.tests.layering;

import static org.assertj.core.api.Assertions.assertThat;

import aQute.bnd.header.Parameters;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.backplane.tests.support.Checkout;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What was built against the release 0d03658 still links. {@code released/exports} has that release's lists. */
class ReleasedApiTest {
    private static final Pattern TYPE = Pattern.compile("(?:class|interface) ([\\w$]+)");

    /** Returns each type's declaration and members, by its full name. */
    private static Map<String, List<String>> types(List<String> exports) {
        Map<String, List<String>> types = new TreeMap<>();
        String inPackage = "";
        List<String> lines = new ArrayList<>();
        for (String line : exports) {
            Matcher type = TYPE.matcher(line);
            if (line.startsWith("package ")) {
                inPackage = line.split(" ", -1)[1];
            } else if (line.startsWith(" ")) {
                lines.add(line.strip());
            } else if (type.find()) {
                lines = new ArrayList<>(List.of(line));
                types.put(inPackage + "." + type.group(1), lines);
            }
        }
        return types;
    }

    private static List<String> released(Part part) throws IOException {
        return Files.readAllLines(
                Checkout.root().resolve("itests/src/test/resources/released/exports/" + part.family() + ".txt"));
    }

    /** Returns what of the released types a caller or an implementer would miss. */
    private static List<String> breaks(List<String> released, List<String> current) {
        Map<String, List<String>> now = types(current);
        List<String> breaks = new ArrayList<>();
        types(released).forEach((name, before) -> {
            List<String> after = now.getOrDefault(name, List.of(""));
            if (!List.of(after.getFirst().split("[ ,]+"))
                    .containsAll(List.of(before.getFirst().split("[ ,]+")))) {
                breaks.add(name + " is no longer " + before.getFirst());
            }
            before.stream()
                    .skip(1)
                    .filter(member ->
                            !after.contains(member) && !after.contains(member.replace("abstract ", "default ")))
                    .forEach(member -> breaks.add(name + " has lost " + member));
            after.stream()
                    .skip(1)
                    .filter(member -> member.startsWith("abstract ") && !before.contains(member))
                    .forEach(member -> breaks.add(name + " has gained " + member));
        });
        return breaks;
    }

    static List<Part> apis() throws IOException {
        return ApiTest.apis();
    }

    @ParameterizedTest
    @MethodSource("apis")
    void nothingThatWasExportedIsLostAndImplementersNeedNoNewMethod(Part part) throws IOException {
        assertThat(breaks(released(part), Exports.of(part))).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("apis")
    void everyPackageIsStillExportedUnderItsReleasedVersion(Part part) throws IOException {
        List<String> offered = new ArrayList<>();
        new Parameters(part.headers().getValue("Export-Package"))
                .forEach((name, attributes) -> offered.add(Exports.heading(name.replace("~", ""), attributes)));

        assertThat(released(part))
                .filteredOn(line -> line.startsWith("package "))
                .isNotEmpty()
                .isSubsetOf(offered);
    }

    @Test
    void eachKindOfBreakIsFound() {
        List<String> released = List.of(
                "package p 1.0.0",
                "interface A extends B",
                "  abstract void a()",
                "  abstract void b()",
                "final class C");
        List<String> current =
                List.of("package p 1.1.0", "interface A extends D,B", "  default void a()", "  abstract void c()");

        assertThat(breaks(released, current))
                .containsExactly(
                        "p.A has lost abstract void b()",
                        "p.A has gained abstract void c()",
                        "p.C is no longer final class C");
    }
}
