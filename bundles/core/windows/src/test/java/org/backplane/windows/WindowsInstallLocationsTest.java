package org.backplane.windows;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.backplane.spi.Library;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WindowsInstallLocationsTest {
    private static final String NAME = "acme64_3.dll";
    private static final Library ACME = Library.named(NAME)
            .withVariables("ACME_PATH")
            .withWheelFolders("acme/bin")
            .withInstallFolders("/opt/acme", "%ProgramFiles%/Acme/v*");

    private final Map<String, String> environment = new HashMap<>();

    @TempDir
    Path root;

    private WindowsInstallLocations locations() {
        return new WindowsInstallLocations(ACME, environment::get, root.resolve("System32"));
    }

    private Path touch(String folder, String name) throws IOException {
        return Files.createFile(Files.createDirectories(root.resolve(folder)).resolve(name));
    }

    private List<Path> found() {
        WindowsInstallLocations locations = locations();
        return locations.automatic().stream()
                .flatMap(place -> place.folders().stream())
                .flatMap(folder -> locations.filesFor(NAME, folder).stream())
                .distinct()
                .toList();
    }

    @Test
    void thePlacesComeInTheDocumentedOrder() throws IOException {
        List<Path> expected = List.of(
                touch("toolkit/bin/x64", NAME),
                touch("venv/Lib/site-packages/acme/bin", NAME),
                touch("conda/Lib/site-packages/acme/bin", NAME),
                touch("other venv/Lib/site-packages/acme/bin", NAME),
                touch("Roaming/Python/Python312/site-packages/acme/bin", NAME),
                touch("conda/Library/bin", NAME),
                touch("System32", NAME),
                touch("tools", NAME),
                touch("Program Files/Acme/v3.10/bin/13.0/x64", NAME),
                touch("Program Files/Acme/v3.9/bin", NAME));
        touch("WindowsApps", "python.exe");
        touch("other venv/Scripts", "python.exe");
        environment.putAll(Map.of(
                "ACME_PATH", "\"" + root.resolve("toolkit") + "\" ",
                "VIRTUAL_ENV", root.resolve("venv").toString(),
                "CONDA_PREFIX", root.resolve("conda").toString(),
                "APPDATA", root.resolve("Roaming").toString(),
                "ProgramFiles", root.resolve("Program Files").toString(),
                "PATH", "%1$s/WindowsApps;%1$s/other venv/Scripts;;%1$s/tools".formatted(root)));

        assertThat(found()).isEqualTo(expected);
    }

    @Test
    void theWorkingFolderIsNeverSearched() throws IOException {
        Path relative =
                Path.of("").toAbsolutePath().relativize(touch("here", NAME).getParent());
        environment.putAll(Map.of("ACME_PATH", relative.toString(), "PATH", ";.;" + relative + ";\0"));

        assertThat(found()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"acme64_13.dll, 13", "acme64_130_0.dll, 13", "acme64_9.DLL, 9", "libacme-3.dll, 3", "acme64.dll, 0"})
    void theMajorVersionIsInTheName(String name, int major) {
        assertThat(locations().majorVersionOf(Path.of(name))).isEqualTo(major);
    }
}
