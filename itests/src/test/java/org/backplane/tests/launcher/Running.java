package org.backplane.tests.launcher;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.backplane.tests.support.Dialogue;
import org.backplane.tests.support.Launch;

/** A launcher that runs beside the test, with its output and its log in one stream. */
record Running(Process process, Dialogue output) implements AutoCloseable {
    static Running start(Launch launch, String... arguments) throws IOException {
        List<String> command = Stream.concat(Stream.of("sh", Launch.script()), Stream.of(arguments))
                .toList();
        Process process = launch.builder(command).redirectErrorStream(true).start();
        return new Running(process, new Dialogue(process.getOutputStream(), process.getInputStream()));
    }

    /** Starts a server, and waits until it runs. */
    static Running server(Launch launch) throws Exception {
        Running server = start(launch, "server");
        try {
            server.output().await("Backplane is running");
            return server;
        } catch (AssertionError e) {
            server.close();
            throw e;
        }
    }

    /** Sends SIGTERM, and returns the exit status. */
    int terminate() throws InterruptedException {
        process.toHandle().destroy();
        return process.waitFor();
    }

    /** Sends SIGKILL. */
    @Override
    public void close() throws InterruptedException {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().waitFor();
    }
}
