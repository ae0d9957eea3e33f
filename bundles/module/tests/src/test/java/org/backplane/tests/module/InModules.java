package org.backplane.tests.module;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.ObjectName;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.GenerationStatus;
import org.backplane.device.Accelerator;
import org.backplane.device.spi.Submission;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.Modules;
import org.backplane.tensor.TensorView;
import org.backplane.testkit.CCompiler;
import org.backplane.testkit.Container;
import org.backplane.tests.support.Checkout;
import org.backplane.tests.support.Needs;
import org.backplane.tests.support.TvmCompiler;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.io.TempDir;

/** The base of the module tests, which have one framework for each class. */
abstract class InModules {
    static final Path SOURCES = Checkout.resources("module").resolve("module");

    @TempDir
    static Path folder;

    static Container container;
    static Modules modules;

    static Path wheel() throws IOException {
        Needs.cCompiler();
        return Needs.wheel("apache-tvm-ffi");
    }

    static void start(Map<String, String> settings) throws Exception {
        container = new Container(folder, settings, Modules.class);
        container.built("backplane-module-api");
        container.built("backplane-module-tvm-ffi");
        modules = container.service(Modules.class);
    }

    /** Starts the modules beside the {@code host} accelerator. */
    static void startWithDevices(Map<String, String> settings) throws Exception {
        container =
                new Container(folder, settings, Modules.class, Accelerator.class, Submission.class, TensorView.class);
        for (String artifact : List.of("device-api", "device-host", "module-api", "module-tvm-ffi")) {
            container.built("backplane-" + artifact);
        }
        modules = container.service(Modules.class);
    }

    @AfterAll
    static void stopFramework() throws Exception {
        if (container != null) {
            container.close();
        }
    }

    static Path compile(String source, String file, int version, String... flags) throws Exception {
        Stream<String> common = Stream.of("-DVERSION=" + version, "-I" + wheel().resolve("tvm_ffi/include"));
        return CCompiler.compile(
                "module/" + source,
                folder.resolve(file),
                Stream.concat(common, Stream.of(flags)).toArray(String[]::new));
    }

    /** Runs a program that must succeed, and returns what it has printed. */
    static String run(Map<String, String> environment, Object... command) throws Exception {
        Path errors = Files.createTempFile(folder, "errors", "");
        ProcessBuilder builder =
                new ProcessBuilder(Stream.of(command).map(Object::toString).toList());
        builder.environment().putAll(environment);
        Process process = builder.redirectError(errors.toFile()).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output + Files.readString(errors)).isZero();
        return output;
    }

    /** Runs one of the scripts beside the fixtures, with TVM's compiler. */
    static String python(String script, Object... arguments) throws Exception {
        return TvmCompiler.run(SOURCES.resolve(script), arguments);
    }

    static Object call(String module, String function, Object... arguments) {
        try (KernelModule handle = modules.module(module);
                KernelFunction kernel = handle.function(function)) {
            return kernel.call(arguments);
        }
    }

    static Finding refusal(Runnable load) {
        try {
            load.run();
        } catch (BackendUnavailableException e) {
            return e.findings().getFirst();
        }
        throw new AssertionError("it was not refused");
    }

    static List<GenerationStatus.State> generations(String module) {
        return modules.status(module).generations().stream()
                .map(GenerationStatus::state)
                .toList();
    }

    /** Returns the private copies of this name that the process has mapped. */
    static List<String> mapped(String fileName) throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("/" + fileName))
                .map(line -> line.substring(line.indexOf('/')))
                .distinct()
                .toList();
    }

    /** Counts function pointers to Java. The JVM makes a class for each, which stays until it is freed. */
    static long upcallStubs() throws JMException {
        System.gc();
        Object classes = ManagementFactory.getPlatformMBeanServer()
                .invoke(
                        new ObjectName("com.sun.management:type=DiagnosticCommand"),
                        "vmClasses",
                        new Object[] {new String[0]},
                        new String[] {String[].class.getName()});
        return classes.toString()
                .lines()
                .filter(line -> line.contains("abi.UpcallStub/"))
                .count();
    }

    interface Condition {
        boolean holds() throws Exception;
    }

    /** Nothing announces an unload, so this polls until the test's own time limit. */
    static void await(Condition condition) throws Exception {
        while (!condition.holds()) {
            LockSupport.parkNanos(2_000_000);
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
        }
    }

    /** Writes a library_bin of numbers, and of strings with their lengths. */
    static byte[] libraryBin(Object... items) {
        ByteBuffer bytes =
                ByteBuffer.allocate(4096).order(ByteOrder.LITTLE_ENDIAN).putLong(0);
        for (Object item : items) {
            if (item instanceof String text) {
                bytes.putLong(text.length()).put(text.getBytes(UTF_8));
            } else {
                bytes.putLong(((Number) item).longValue());
            }
        }
        return Arrays.copyOf(bytes.putLong(0, bytes.position() - Long.BYTES).array(), bytes.position());
    }

    static String embedding(byte[] libraryBin) {
        return IntStream.range(0, libraryBin.length)
                .mapToObj(i -> Integer.toString(libraryBin[i] & 0xff))
                .collect(joining(",", "-DBIN=", ""));
    }
}
