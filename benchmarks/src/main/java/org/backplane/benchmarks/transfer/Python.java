package org.backplane.benchmarks.transfer;

import static java.lang.ProcessBuilder.Redirect.INHERIT;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.backplane.tests.support.Checkout;

/** A process that runs {@code rival.py}. */
final class Python implements AutoCloseable {
    private final Process process;

    Python(String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                "python3",
                "-B",
                Checkout.root()
                        .resolve("benchmarks/src/main/resources/transfer/rival.py")
                        .toString()));
        command.addAll(List.of(arguments));
        process = new ProcessBuilder(command).redirectError(INHERIT).start();
    }

    String line() throws IOException {
        return requireNonNull(process.inputReader().readLine(), "Python has ended");
    }

    /** Has the writer take one turn, and returns its nanoseconds. */
    long turn(Workload workload) throws IOException {
        process.outputWriter()
                .append(workload.blocks() + " " + workload.blockBytes() + " " + workload.places() + " "
                        + workload.writes() + "\n")
                .flush();
        return Long.parseLong(line());
    }

    @Override
    public void close() throws IOException {
        process.outputWriter().close();
        process.onExit().join();
    }
}
