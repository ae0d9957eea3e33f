package org.backplane.tests.soak;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.backplane.launcher.remote.RemoteShell;
import org.backplane.launcher.remote.ShellListener;
import org.osgi.framework.BundleContext;

/** The server's socket, and the clients that connect to it, each for one command. */
final class ServerShell implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Path folder;
    private final ShellListener listener;

    ServerShell(BundleContext context, Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
        listener = new ShellListener(context, folder);
        listener.open();
    }

    JsonNode ask(String command) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        try (RemoteShell client = RemoteShell.connect(
                folder, folder, InputStream.nullInputStream(), new PrintStream(out), new PrintStream(err))) {
            assertThat(client.run(command + " --json"))
                    .as(() -> command + ": " + err.toString(UTF_8))
                    .isTrue();
        }
        return JSON.readTree(out.toByteArray());
    }

    List<String> problems() throws IOException {
        return ask("backend:health").get("problems").findValuesAsText("message");
    }

    @Override
    public void close() {
        listener.close();
    }
}
