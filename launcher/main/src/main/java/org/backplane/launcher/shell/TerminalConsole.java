package org.backplane.launcher.shell;

import java.io.Console;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jline.builtins.Completers;
import org.jline.reader.Candidate;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.ParsedLine;
import org.jline.reader.UserInterruptException;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;

/** The interactive shell, with line editing, history and completion. */
public final class TerminalConsole {
    private TerminalConsole() {}

    @SuppressWarnings("SystemConsoleNull") // JDK 25 returns null again when there is no terminal.
    public static boolean isAvailable() {
        Console console = System.console();
        return console != null && console.isTerminal();
    }

    public static void run(Shell shell, Path history) throws IOException {
        try (Terminal terminal = TerminalBuilder.builder().jni(false).build()) {
            LineReader reader = LineReaderBuilder.builder()
                    .terminal(terminal)
                    .completer((self, line, candidates) -> complete(shell, self, line, candidates))
                    .variable(LineReader.HISTORY_FILE, history)
                    .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
                    .build();
            terminal.handle(Terminal.Signal.INT, _ -> shell.interrupt());
            terminal.writer().println("Backplane. Try backend:list or help; Tab completes, and exit or Ctrl-D leaves.");
            while (shell.isOpen()) {
                try {
                    String script = readLine(reader, "backplane> ");
                    while (!Scripts.isComplete(script)) {
                        script += "\n" + readLine(reader, "> ");
                    }
                    shell.run(script);
                } catch (UserInterruptException _) {
                    // Ctrl-C drops the line.
                } catch (EndOfFileException _) {
                    break;
                }
            }
        }
    }

    /** The reader's own parser drops backslashes, which are Gogo's to read. */
    private static String readLine(LineReader reader, String prompt) {
        String line = reader.readLine(prompt);
        return reader.getParsedLine() == null ? line : reader.getParsedLine().line();
    }

    private static void complete(Shell shell, LineReader reader, ParsedLine line, List<Candidate> candidates) {
        List<String> before = line.words().subList(0, line.wordIndex());
        int start = before.size();
        while (start > 0 && !before.get(start - 1).matches(".*[;|&]")) {
            start--;
        }
        for (String choice : shell.complete(before.subList(start, before.size()))) {
            if (choice.isEmpty()) {
                new Completers.FileNameCompleter().complete(reader, line, candidates);
            } else if (choice.startsWith("-") == line.word().startsWith("-")) {
                candidates.add(new Candidate(choice));
            }
        }
    }
}
