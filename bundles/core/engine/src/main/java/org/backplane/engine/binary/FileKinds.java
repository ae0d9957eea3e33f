package org.backplane.engine.binary;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.backplane.api.Finding;

/** Says what a file is when it is not in this system's format for libraries. */
public final class FileKinds {
    public static final int HEAD = 64 << 10;

    private static final Map<String, String> ARCHIVES = Map.of(
            "!<arch>", "a static archive or a Debian package",
            "!<thin>", "a static archive",
            "PK\3\4", "a zip archive, such as a wheel or a jar",
            "\u001f\u008b", "a gzip archive",
            "\u00fd7zXZ", "an xz archive",
            "BZh", "a bzip2 archive",
            "(\u00b5/\u00fd", "a zstd archive",
            "\u00ed\u00ab\u00ee\u00db", "an RPM package");
    private static final List<String> MACH_O =
            List.of("\u00cf\u00fa\u00ed\u00fe", "\u00ce\u00fa\u00ed\u00fe", "\u00ca\u00fe\u00ba\u00be");
    private static final int TAR_MAGIC_AT = 257;

    private FileKinds() {}

    public static boolean isElf(byte[] head) {
        return latin(head).startsWith("\u007fELF");
    }

    public static Fault describe(byte[] head) {
        String start = latin(head);
        if (head.length == 0) {
            return new Fault(
                    Finding.Code.NOT_A_LIBRARY,
                    "is empty",
                    "if a container runtime left it as a placeholder for the host's driver, start the container with its devices (as in docker run --gpus all), or delete the file; otherwise check for a full disk, and install it again");
        }
        if (isElf(head)) {
            return Fault.foreign("Linux");
        }
        if (start.startsWith("MZ") || MACH_O.stream().anyMatch(start::startsWith)) {
            return Fault.foreign(start.startsWith("MZ") ? "Windows" : "macOS");
        }
        if (start.contains("version https://git-lfs")) {
            return new Fault(
                    Finding.Code.NOT_A_LIBRARY,
                    "is a Git LFS pointer",
                    "run git lfs install && git lfs pull in its repository");
        }
        Optional<String> archive = ARCHIVES.entrySet().stream()
                .filter(kind -> start.startsWith(kind.getKey()))
                .map(Map.Entry::getValue)
                .findFirst()
                .or(() -> start.startsWith("ustar", TAR_MAGIC_AT) ? Optional.of("a tar archive") : Optional.empty());
        if (archive.isPresent()) {
            return new Fault(
                    Finding.Code.NOT_A_LIBRARY,
                    "is " + archive.get(),
                    "unpack or install it, and give the path of the library in it");
        }
        if (start.chars().allMatch(c -> c >= ' ' || Character.isWhitespace(c))) {
            String line = new String(head, 0, Math.min(head.length, 60), UTF_8)
                    .strip()
                    .lines()
                    .findFirst()
                    .orElse("");
            return Fault.notALibrary("is text that starts with \"" + line + "\"");
        }
        return Fault.notALibrary(
                start.chars().allMatch(c -> c == 0) ? "starts with nothing but zeros" : "is data of an unknown kind");
    }

    private static String latin(byte[] head) {
        return new String(head, 0, Math.min(head.length, 512), StandardCharsets.ISO_8859_1);
    }
}
