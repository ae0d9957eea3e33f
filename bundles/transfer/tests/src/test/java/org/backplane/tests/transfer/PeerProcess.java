package org.backplane.tests.transfer;

import static java.lang.ProcessBuilder.Redirect.INHERIT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import org.backplane.testkit.contract.Blocks;
import org.backplane.tests.support.Checkout;
import org.backplane.transfer.AgentOptions;
import org.backplane.transfer.TransferAgent;

/** Another JVM with one agent, named {@code peer}, which has one region, named {@code cache}. */
final class PeerProcess implements AutoCloseable {
    private final Process process;

    PeerProcess(Engines engines) throws IOException {
        process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--enable-native-access=ALL-UNNAMED",
                        "--sun-misc-unsafe-memory-access=allow",
                        "-XX:+UseSerialGC",
                        "-XX:MaxDirectMemorySize=4g",
                        "-Dbackplane.test.root=" + Checkout.root(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        PeerProcess.class.getName(),
                        Files.createTempDirectory(engines.folder(), "peer").toString(),
                        engines.folder().resolve("cache").toString(),
                        engines.nixl().toString(),
                        engines.mooncake().toString())
                .redirectError(INHERIT)
                .start();
    }

    /** Replaces its agent, and returns the new descriptor. The memory stays as it is if its size does. */
    byte[] open(String backend, AgentOptions.Transport transport, long bytes) throws IOException {
        return Base64.getDecoder().decode(ask("open " + backend + " " + transport + " " + bytes));
    }

    /** Fills its memory, and returns the checksum. */
    long fill(long seed) throws IOException {
        return Long.parseLong(ask("fill " + seed));
    }

    long checksum(long firstBytes) throws IOException {
        return Long.parseLong(ask("checksum " + firstBytes));
    }

    /** Waits for a notification, and returns its text. */
    String notification() throws IOException {
        return ask("notification");
    }

    void updateBundle(String backend) throws IOException {
        ask("update " + backend);
    }

    private String ask(String command) throws IOException {
        process.outputWriter().append(command).append('\n').flush();
        return requireNonNull(process.inputReader().readLine(), "the peer has ended");
    }

    /** Returns once every thread has stopped. */
    void pause() throws Exception {
        signal("STOP");
        while (!isStopped()) {
            Thread.sleep(1);
        }
    }

    private boolean isStopped() {
        try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/" + process.pid() + "/task"))) {
            for (Path thread : threads) {
                if (!Files.readString(thread.resolve("stat")).contains(") T ")) {
                    return false;
                }
            }
            return true;
        } catch (IOException | DirectoryIteratorException aThreadEnded) {
            assertThat(process.isAlive()).as("the peer is alive").isTrue();
            return false;
        }
    }

    void resume() throws Exception {
        signal("CONT");
    }

    private void signal(String name) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    boolean isAlive() {
        return process.isAlive();
    }

    /** Lets it end by itself, and returns its exit status. */
    int finish() throws Exception {
        process.outputWriter().close();
        return process.waitFor();
    }

    /** Kills it. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    public static void main(String[] paths) throws Exception {
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try (Engines engines =
                Engines.start(Path.of(paths[0]), Path.of(paths[1]), Path.of(paths[2]), Path.of(paths[3]))) {
            Served served = new Served(engines);
            for (String line = commands.readLine(); line != null; line = commands.readLine()) {
                System.out.println(served.answer(line.split(" ", -1)));
            }
        }
    }

    private static final class Served {
        private final Engines engines;
        private TransferAgent agent;
        private MemorySegment memory = MemorySegment.NULL;

        Served(Engines engines) {
            this.engines = engines;
        }

        Object answer(String[] words) throws Exception {
            return switch (words[0]) {
                case "open" -> open(words[1], AgentOptions.Transport.valueOf(words[2]), Long.parseLong(words[3]));
                case "fill" -> Blocks.checksum(Blocks.fill(memory, Long.parseLong(words[1])));
                case "checksum" -> Blocks.checksum(memory.asSlice(0, Long.parseLong(words[1])));
                case "notification" ->
                    agent.awaitNotifications(Engines.PATIENCE).getFirst().text();
                case "update" -> {
                    engines.bundle(words[1]).update();
                    yield "updated";
                }
                default -> throw new IllegalArgumentException(words[0]);
            };
        }

        private String open(String backend, AgentOptions.Transport transport, long bytes) {
            if (agent != null) {
                agent.close();
            }
            if (memory.byteSize() != bytes) {
                memory = Arena.ofAuto().allocate(bytes);
            }
            agent = engines.newAgent(backend, "peer", transport);
            agent.register("cache", memory);
            return Base64.getEncoder().encodeToString(agent.descriptor());
        }
    }
}
