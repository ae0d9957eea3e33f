package org.backplane.launcher.shell;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.felix.gogo.runtime.EOFError;
import org.apache.felix.gogo.runtime.Parser;
import org.apache.felix.gogo.runtime.SyntaxError;
import org.apache.felix.gogo.runtime.Token;

/** Finds where the commands in a text end, with Gogo's own parser. */
final class Scripts {
    /** The function that runs a closure and prints its result. Gogo would leave the file of {@code lb > FILE} empty. */
    static final String PRINT = "launcher:print";

    private static final Pattern QUOTED_OR_BACKSLASH = Pattern.compile("'[^']*+'|\"[^\"]*+\"|\\\\");

    private Scripts() {}

    /** Returns false while a quote, a bracket or a closure is open, so that the next line continues the command. */
    static boolean isComplete(String script) {
        try {
            split(script);
            return true;
        } catch (SyntaxError e) {
            return !(e instanceof EOFError);
        }
    }

    /** Gogo returns only the last result of a script, so each command is given to it alone. */
    static List<String> split(String script) {
        String text = script.replace("\uFEFF", "").replace("\r\n", "\n");
        return splitClean(File.separatorChar == '\\' ? keepBackslashes(text) : text);
    }

    /** Makes each backslash stand for itself, as in a Windows path. Gogo would take it for an escape. */
    private static String keepBackslashes(String script) {
        return QUOTED_OR_BACKSLASH
                .matcher(script)
                .replaceAll(found -> Matcher.quoteReplacement(
                        found.group().startsWith("'")
                                ? found.group()
                                : found.group().replace("\\", "\\\\")));
    }

    private static List<String> splitClean(String text) {
        List<String> commands = new ArrayList<>();
        StringBuilder command = new StringBuilder();
        int copied = 0;
        for (Token token : new Parser(text).program().tokens()) {
            Token last = token instanceof Parser.Pipeline pipeline
                    ? pipeline.tokens().getLast()
                    : token;
            if (token instanceof Parser.Operator && (Token.eq(";", token) || Token.eq("\n", token))) {
                commands.add(command.append(text, copied, token.start()).toString());
                command.setLength(0);
                copied = token.start() + token.length();
            } else if (last instanceof Parser.Statement statement && endsInARedirection(statement)) {
                command.append(text, copied, statement.start()).append(PRINT + " { " + statement + " }");
                copied = statement.start() + statement.length();
            }
        }
        commands.add(command.append(text, copied, text.length()).toString());
        commands.removeIf(String::isBlank);
        return commands;
    }

    private static boolean endsInARedirection(Parser.Statement statement) {
        return !statement.tokens().isEmpty()
                && statement.redirections().stream()
                        .anyMatch(each -> each.toString().matches("[1&]?>>?"))
                && statement.redirections().getFirst().start()
                        > statement.tokens().getLast().start();
    }
}
