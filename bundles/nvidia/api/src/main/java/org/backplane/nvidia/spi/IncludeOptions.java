package org.backplane.nvidia.spi;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the options that tell NVRTC where its headers are. */
public final class IncludeOptions {
    private static final Pattern FOLDER = Pattern.compile("(?:-I|--include-path)[= ]?(.*)", Pattern.DOTALL);
    private static final Pattern FILE = Pattern.compile("(?:-include|--pre-include)[= ]?(.*)", Pattern.DOTALL);

    private IncludeOptions() {}

    /** Returns the folders of the include path. */
    public static List<String> folders(List<String> options) {
        return values(options, FOLDER);
    }

    /** Returns the headers that are included before the source. */
    public static List<String> preIncluded(List<String> options) {
        return values(options, FILE);
    }

    /** Returns the options that add these folders to the include path. */
    public static String[] adding(List<Path> folders) {
        return folders.stream().map(folder -> "--include-path=" + folder).toArray(String[]::new);
    }

    /** Returns an option's values, whether each is joined to it or is the next element. */
    private static List<String> values(List<String> options, Pattern option) {
        List<String> values = new ArrayList<>();
        for (int i = 0; i < options.size(); i++) {
            Matcher match = option.matcher(options.get(i).strip());
            if (match.matches()) {
                String value = match.group(1).isEmpty() && i + 1 < options.size() ? options.get(i + 1) : match.group(1);
                // NVRTC strips some forms and not others, so both count.
                Stream.of(value.strip(), value).distinct().forEach(values::add);
            }
        }
        return values;
    }
}
