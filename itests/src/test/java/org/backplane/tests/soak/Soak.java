package org.backplane.tests.soak;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.backplane.tests.support.Checkout;

/**
 * What {@code scripts/soak} runs. It compiles the libraries, watches a {@link Run} in another JVM, and then does the
 * {@link Kills}. No native library enters this process, so it outlives any crash and can report it.
 */
public final class Soak {
    private static final String USAGE = "usage: scripts/soak [--seed N] [--seconds N] [--trend N] [--no-build]";
    private static final int KILLS_OF_A_FULL_RUN = 10;
    private static final int SECONDS_FOR_EACH_KILL = 30;

    /**
     * With no time limit, a run goes on until it has the counts of a full one.
     *
     * @param trend after every so many rounds, the footprint is also measured and printed
     */
    record Options(long seed, OptionalInt seconds, OptionalInt trend) {
        static Options parse(String... arguments) {
            long seed = new SplittableRandom().nextInt(1_000_000);
            OptionalInt seconds = OptionalInt.empty();
            OptionalInt trend = OptionalInt.empty();
            for (Iterator<String> words = List.of(arguments).iterator(); words.hasNext(); ) {
                String option = words.next();
                switch (option) {
                    case "--seed" -> seed = number(option, words, Long.MIN_VALUE, Long.MAX_VALUE);
                    case "--seconds" -> seconds = OptionalInt.of((int) number(option, words, 1, Integer.MAX_VALUE));
                    case "--trend" -> trend = OptionalInt.of((int) number(option, words, 1, Integer.MAX_VALUE));
                    case "--no-build" -> {} // The script's.
                    default -> throw new IllegalArgumentException("there is no option '" + option + "'");
                }
            }
            return new Options(seed, seconds, trend);
        }

        private static long number(String option, Iterator<String> words, long least, long most) {
            String text = words.hasNext() ? words.next() : "";
            long value;
            try {
                value = Long.parseLong(text);
            } catch (NumberFormatException e) {
                throw new IllegalArgumentException(option + " needs a whole number, and got '" + text + "'", e);
            }
            if (value < least || value > most) {
                throw new IllegalArgumentException(option + " must be from " + least + " to " + most);
            }
            return value;
        }

        List<String> asArguments() {
            List<String> words = new ArrayList<>(List.of("--seed", Long.toString(seed)));
            seconds.ifPresent(limit -> words.addAll(List.of("--seconds", Integer.toString(limit))));
            trend.ifPresent(rounds -> words.addAll(List.of("--trend", Integer.toString(rounds))));
            return words;
        }
    }

    private Soak() {}

    public static void main(String[] arguments) throws Exception {
        Options options;
        try {
            options = Options.parse(arguments);
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage() + "\n" + USAGE);
            System.exit(2);
            return;
        }
        Path folder = Files.createTempDirectory(Checkout.root().resolve("itests/target"), "soak")
                .toRealPath();
        try {
            run(options, folder, System.out::println);
        } catch (AssertionError e) {
            System.out.println("FAILED: " + e.getMessage());
            System.out.println("Its files are in " + folder);
            System.out.println("Replay it with scripts/soak " + String.join(" ", options.asArguments()));
            System.exit(1);
        }
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.toList().reversed()) {
                Files.delete(file);
            }
        }
        System.out.println("Passed.");
    }

    /** Throws an {@link AssertionError} if the soak fails. */
    static void run(Options options, Path folder, Consumer<String> out) throws Exception {
        out.accept("Soak with seed " + options.seed());
        Libraries libraries = new Libraries(folder);
        libraries.compile();

        List<String> arguments = new ArrayList<>(List.of(folder.toString()));
        arguments.addAll(options.asArguments());
        List<String> command = new ArrayList<>(SmallDisk.mounting(Files.createDirectory(folder.resolve("disk"))));
        command.addAll(Jvm.command(Run.class, List.of(), arguments));
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true);
        // As bin/backplane does. Without it, the warning about the signal functions that NIXL imports is a fault here.
        builder.environment().put("LD_PRELOAD", System.getProperty("java.home") + "/lib/libjsig.so");
        Process run = builder.start();
        int status;
        try {
            run.inputReader().lines().forEach(out);
            status = run.waitFor();
        } finally {
            run.destroyForcibly();
        }
        if (status != 0 && status != Run.GREW) {
            throw new AssertionError(
                    status == Run.FOUND_A_FAULT ? "see above" : "the JVM crashed, with exit status " + status);
        }

        int kills = options.seconds().isEmpty()
                ? KILLS_OF_A_FULL_RUN
                : Math.clamp(options.seconds().getAsInt() / SECONDS_FOR_EACH_KILL, 1, KILLS_OF_A_FULL_RUN);
        Kills.run(folder, kills, new Random(options.seed()));
        out.accept("%,12d  starts on the caches of a JVM that was killed".formatted(kills));
        if (status == Run.GREW) {
            throw new AssertionError("on growth alone, as shown above");
        }
    }
}
