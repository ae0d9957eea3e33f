package org.backplane.nvidia.cudnn;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.OptionalLong;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.api.NativeCallException;

/** Why engines were not used for a plan, with the engines that share a reason on one line. */
final class Rejections {
    private static final int MOST_LINES = 12;

    /** cuDNN's text has a line of JSON for each configuration, and then a traceback with the first cause on top. */
    private static final Pattern REJECTED = Pattern.compile("\"engineId\":(\\d{1,9})[^\\n]*+\\n\\w++: ([^\\n]++)");

    private final Map<String, NavigableSet<Long>> explained = new LinkedHashMap<>();
    private final Map<String, NavigableSet<Long>> failed = new LinkedHashMap<>();

    /** Adds what the heuristics say of the engines that they left out. */
    void addFromHeuristics(String text) {
        List<MatchResult> rejected = REJECTED.matcher(text).results().toList();
        rejected.forEach(each -> add(Long.parseLong(each.group(1)), each.group(2)));
        if (rejected.isEmpty() && !text.isEmpty()) {
            explained.putIfAbsent(text.lines().findFirst().orElseThrow(), new TreeSet<>());
        }
    }

    void add(long engine, String reason) {
        explained.computeIfAbsent(reason, _ -> new TreeSet<>()).add(engine);
    }

    /** Adds a failed call. Most are a bare {@code NOT_SUPPORTED}, so they come last. */
    void add(OptionalLong engine, NativeCallException failure) {
        engine.ifPresent(failed.computeIfAbsent(String.valueOf(failure.getMessage()), _ -> new TreeSet<>())::add);
    }

    List<String> lines() {
        return Stream.concat(explained.entrySet().stream(), failed.entrySet().stream())
                .map(each -> (each.getValue().isEmpty() ? "" : "engines " + each.getValue() + ": ") + each.getKey())
                .limit(MOST_LINES)
                .toList();
    }
}
