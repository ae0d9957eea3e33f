package org.backplane.launcher.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.List;

/** Runs commands, in this process or in a server. Only {@link #interrupt} may be called from a second thread. */
public interface Shell {
    String OUTPUT_FAILED = "the output could not be written\n  fix: make room on its disk, or send it elsewhere";

    /** Runs commands up to the first that fails, and returns whether none did. */
    boolean run(String script);

    /** Returns false after {@code exit}, or once Backplane has stopped. */
    boolean isOpen();

    /** Interrupts the running command, as Ctrl-C does. */
    void interrupt();

    /** Returns what may follow these complete words. An empty string stands for any file name. */
    List<String> complete(List<String> words);

    /** Runs each command of a pipe or a file as it arrives, up to the first that fails. */
    default boolean runLines(InputStream in) throws IOException {
        BufferedReader lines = new BufferedReader(new InputStreamReader(in, UTF_8));
        String script = "";
        for (String line; isOpen() && (line = lines.readLine()) != null; ) {
            script += line + "\n";
            if (Scripts.isComplete(script)) {
                if (!run(script)) {
                    return false;
                }
                script = "";
            }
        }
        return script.isEmpty() || run(script);
    }
}
