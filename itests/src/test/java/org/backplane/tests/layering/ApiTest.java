package org.backplane.tests.layering;

import static org.assertj.core.api.Assertions.assertThat;

import aQute.bnd.header.Attrs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.backplane.tests.support.Checkout;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The API changes only on purpose, and what is promised does not rest on what is not. */
class ApiTest {
    static List<Part> apis() throws IOException {
        return Part.all().stream().filter(Part::isApi).toList();
    }

    @ParameterizedTest
    @MethodSource("apis")
    void aBundleExportsWhatItsListSays(Part part) throws IOException {
        Path list = Checkout.root().resolve("bundles/" + part.name() + "/exports.txt");
        List<String> exported = Exports.of(part);
        Path actual = Files.write(part.jar().resolveSibling("exports.txt"), exported);

        List<String> listed = Files.exists(list) ? Files.readAllLines(list) : List.of();
        assertThat(exported)
                .withFailMessage(
                        "%s has lost %s and gained %s.%nIf docs/contributing.md#the-api allows that: cp %s %s",
                        part, without(listed, exported), without(exported, listed), actual, list)
                .isEqualTo(listed);
    }

    private static List<String> without(List<String> lines, List<String> others) {
        List<String> rest = new ArrayList<>(lines);
        others.forEach(rest::remove);
        return rest;
    }

    @Test
    void noPromisedSignatureNamesAPackageThatIsNotPromised() throws IOException {
        Map<String, Attrs> packages = new HashMap<>();
        apis().forEach(part -> packages.putAll(Exports.packages(part)));
        List<String> unpromised = packages.keySet().stream()
                .filter(name -> packages.get(name).containsKey("status"))
                .toList();

        assertThat(unpromised).contains("org.backplane.runtime");
        packages.forEach((name, attributes) -> {
            if (!unpromised.contains(name)) {
                assertThat(attributes.get("uses:", "").split(",")).as(name).doesNotContainAnyElementsOf(unpromised);
            }
        });
    }
}
