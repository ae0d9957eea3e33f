package org.backplane.launcher;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.apache.felix.service.command.CommandSession;
import org.apache.felix.service.command.Function;

/** Makes Gogo's commands on bundles fail. They return an error as their text, after which a script would go on. */
final class BundleCommands {
    private static final List<String> SILENT_ON_SUCCESS = List.of("start", "stop", "update", "uninstall");
    private static final Pattern EXCEPTION_CLASS = Pattern.compile("(?m)^[\\w.]+Exception: ");

    private BundleCommands() {}

    static void shadowIn(CommandSession gogo) {
        for (String name : SILENT_ON_SUCCESS) {
            gogo.put(name, (Function) (session, words) -> {
                String said = run(session, name, words);
                if (!said.isEmpty()) {
                    throw failure(name, said);
                }
                return null;
            });
        }
        gogo.put("install", (Function) BundleCommands::install);
    }

    /** One at a time, since Gogo drops the errors if any succeeds. */
    private static String install(CommandSession session, List<Object> locations) throws Exception {
        if (locations.isEmpty()) {
            throw failure("install", "give the URL of a bundle, such as file:my.jar");
        }
        StringJoiner installed = new StringJoiner("\n");
        for (Object location : locations) {
            String said = run(session, "install", List.of(location));
            if (!said.startsWith("Bundle ID")) {
                throw failure("install", said);
            }
            installed.add(said);
        }
        return installed.toString();
    }

    private static String run(CommandSession session, String name, List<Object> words) throws Exception {
        if (!(session.get("felix:" + name) instanceof Function command)) {
            throw failure(name, "the bundle of Gogo's commands has stopped; restart Backplane");
        }
        return Objects.toString(command.execute(session, new ArrayList<>(words)), "")
                .strip();
    }

    private static IllegalArgumentException failure(String name, String said) {
        return new IllegalArgumentException(
                "cannot " + name + ": " + EXCEPTION_CLASS.matcher(said).replaceAll(""));
    }
}
