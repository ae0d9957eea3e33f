package org.backplane.launcher.shell;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.felix.service.command.CommandSession;
import org.apache.felix.service.command.Function;
import org.jspecify.annotations.Nullable;
import org.mozilla.universalchardet.ReaderFactory;

/** Makes {@code source}, {@code each} and redirections print what the same commands print when they are typed. */
record ScriptCommands(Session.GogoCommands gogo) {
    void shadowIn(CommandSession session) {
        session.put("source", (Function) this::source);
        session.put("each", (Function) this::each);
        session.put(Scripts.PRINT, (Function) (current, words) -> {
            Session.print(current, ((Function) words.getFirst()).execute(current, null), System.out);
            return null;
        });
    }

    /** Gogo's own takes the name as a URL, stumbles over a byte order mark, and prints only the last result. */
    private @Nullable Object source(CommandSession session, List<Object> words) throws Exception {
        if (words.size() != 1) {
            throw new IllegalArgumentException("usage: source FILE");
        }
        String typed = String.valueOf(words.getFirst());
        if (FileArguments.isUrl(typed) && !FileArguments.isFileUrl(typed)) {
            return gogo.call(session, "gogo:source", words);
        }
        Path file = FileArguments.path(session, typed);
        if (!Files.isRegularFile(file)) {
            throw new IOException(
                    "cannot source " + file + (Files.exists(file) ? ": it is no file" : ": no such file"));
        }
        String script;
        try (BufferedReader text = ReaderFactory.createBufferedReader(file.toFile(), StandardCharsets.UTF_8)) {
            script = text.lines().collect(Collectors.joining("\n"));
        }
        for (String command : Scripts.split(script)) {
            // Gogo leads System.out to this command's pipe or redirection.
            Session.print(session, session.execute(command), System.out);
        }
        return null;
    }

    /** Gogo's own returns a null for each command that has printed its output already. */
    private @Nullable Object each(CommandSession session, List<Object> words) throws Exception {
        Object results = gogo.call(session, "gogo:each", words);
        boolean onlyNulls = results instanceof Collection<?> all
                && !all.isEmpty()
                && all.stream().allMatch(Objects::isNull);
        return onlyNulls ? null : results;
    }
}
