package org.backplane.monitor;

import static java.util.stream.Collectors.joining;

import java.util.List;
import org.backplane.api.Finding;

/**
 * The outcome of a health check. Its components' names are JSON fields that scripts rely on.
 *
 * @param healthy whether all that {@code backplane.require} names serves
 * @param problems why it is not healthy, and then what stands refused while an earlier version serves on
 */
record Health(boolean healthy, List<Finding> problems) {
    String text() {
        String verdict = !healthy ? "not healthy" : problems.isEmpty() ? "healthy" : "healthy, with problems";
        return verdict + problems.stream().map(problem -> "\n" + problem).collect(joining());
    }
}
