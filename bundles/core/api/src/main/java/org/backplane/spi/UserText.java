package org.backplane.spi;

import java.io.File;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads what people type, the same way in settings and in commands. */
public final class UserText {
    private static final int LONGEST_NAME = 100;
    private static final int MOST_MATCHES = 3;

    private static final Pattern SIZE = Pattern.compile("(\\d{1,18})\\s*(?:([kmgt])(i?b?)|b)?");

    private UserText() {}

    /**
     * Returns an absolute path, with a leading {@code ~} as the user's home.
     *
     * @throws InvalidPathException if this JVM cannot name such a file
     */
    public static Path path(String typed) {
        boolean home = typed.equals("~") || typed.startsWith("~/") || typed.startsWith("~" + File.separator);
        return Path.of(home ? System.getProperty("user.home") + typed.substring(1) : typed)
                .toAbsolutePath();
    }

    /** Reads a switch in any letter case: true, yes, on or 1, and their opposites. Other text gives nothing. */
    public static Optional<Boolean> onOrOff(String typed) {
        return switch (typed.strip().toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on", "1" -> Optional.of(true);
            case "false", "no", "off", "0" -> Optional.of(false);
            default -> Optional.empty();
        };
    }

    /**
     * Reads a size in any letter case, such as 4096, 500M, 16MiB or 3MB. The units MB and its like count in thousands,
     * and the others in 1024s. Other text, and a size that no {@code long} holds, give nothing.
     */
    public static OptionalLong bytes(String typed) {
        Matcher size = SIZE.matcher(typed.strip().replace("_", "").toLowerCase(Locale.ROOT));
        if (!size.matches()) {
            return OptionalLong.empty();
        }
        int power = size.group(2) == null ? 0 : 1 + "kmgt".indexOf(size.group(2));
        long unit = (long) Math.pow("b".equals(size.group(3)) ? 1000 : 1024, power);
        long count = Long.parseLong(size.group(1));
        return count > Long.MAX_VALUE / unit ? OptionalLong.empty() : OptionalLong.of(count * unit);
    }

    /** Returns {@code "; did you mean a or b?"} for the known names near the typed one, or nothing. */
    public static Optional<String> suggestion(String typed, Collection<String> known) {
        if (typed.length() > LONGEST_NAME) {
            return Optional.empty();
        }
        String word = typed.toLowerCase(Locale.ROOT);
        int allowed = Math.min(3, (word.length() + 3) / 4);
        List<String> near = known.stream()
                .filter(name -> distance(word, name) <= allowed || (word.length() > 2 && name.contains(word)))
                .sorted(Comparator.<String>comparingInt(name -> distance(word, name))
                        .thenComparing(Comparator.naturalOrder()))
                .limit(MOST_MATCHES)
                .toList();
        return near.isEmpty() ? Optional.empty() : Optional.of("; did you mean " + String.join(" or ", near) + "?");
    }

    /** Returns the known name that takes the fewest edits to reach, however many those are. */
    public static Optional<String> nearest(String typed, Collection<String> known) {
        String word = typed.substring(0, Math.min(typed.length(), LONGEST_NAME)).toLowerCase(Locale.ROOT);
        return known.stream()
                .min(Comparator.<String>comparingInt(name -> distance(word, name.toLowerCase(Locale.ROOT)))
                        .thenComparing(Comparator.naturalOrder()));
    }

    /** Counts edits, with an exchange of neighbours as one. */
    private static int distance(String a, String b) {
        int[][] cost = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    cost[i][j] = i + j;
                    continue;
                }
                int replace = cost[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                cost[i][j] = Math.min(replace, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
                }
            }
        }
        return cost[a.length()][b.length()];
    }
}
