package org.backplane.api;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A version as its library writes it, such as {@code 13.0} or {@code 1.3.1.zlib-ng}.
 *
 * <p>Versions are ordered by their first three numbers, so {@code 13} and {@code 13.0} compare as the same although
 * they are not equal. Text that starts with no number counts as 0.
 */
public record LibraryVersion(String text) implements Comparable<LibraryVersion> {
    private static final Pattern NUMBERS = Pattern.compile("\\s*[vV]?(\\d{1,9})(?:\\.(\\d{1,9}))?(?:\\.(\\d{1,9}))?");

    public LibraryVersion {
        requireNonNull(text, "text");
    }

    public static LibraryVersion of(int major, int minor) {
        return new LibraryVersion(major + "." + minor);
    }

    public int major() {
        return number(1);
    }

    public int minor() {
        return number(2);
    }

    public int patch() {
        return number(3);
    }

    private int number(int position) {
        Matcher matcher = NUMBERS.matcher(text);
        String digits = matcher.lookingAt() ? matcher.group(position) : null;
        return digits == null ? 0 : Integer.parseInt(digits);
    }

    @Override
    public int compareTo(LibraryVersion other) {
        return Arrays.compare(
                new int[] {major(), minor(), patch()}, new int[] {other.major(), other.minor(), other.patch()});
    }

    @Override
    public String toString() {
        return text;
    }
}
