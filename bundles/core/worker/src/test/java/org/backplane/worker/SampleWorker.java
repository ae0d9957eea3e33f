package org.backplane.worker;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.backplane.runtime.Gate;
import org.backplane.runtime.Handle;

/** A real worker that runs {@link SampleProgram} on the test's own class path. */
final class SampleWorker implements WorkerEnvironment, AutoCloseable {
    final Path folder;
    final Path poison;
    final Handle<AutoCloseable> root = Handle.root("sample", new Gate(), () -> {});
    final BlockingQueue<Long> starts = new LinkedBlockingQueue<>();
    final BlockingQueue<String> deaths = new LinkedBlockingQueue<>();
    final Worker worker = new Worker("sample", this);
    final Sample sample;
    volatile Duration deadline = Duration.ZERO;

    SampleWorker(Path folder, Class<?>... values) throws IOException {
        this.folder = folder;
        this.poison = folder.resolve("poison");
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes()
                .put(
                        Attributes.Name.CLASS_PATH,
                        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                                .map(entry -> new File(entry).toURI().toString())
                                .collect(joining(" ")));
        new JarOutputStream(Files.newOutputStream(folder.resolve("classes.jar")), manifest).close();
        sample = install(Sample.class, values).service(Sample.class);
    }

    /** Is the parent that a test kills: prints its worker's process id, and has that worker hang. */
    public static void main(String[] arguments) throws Exception {
        Sample sample = new SampleWorker(Path.of(arguments[0])).sample;
        long pid = sample.pid();
        sample.meet(Integer.MAX_VALUE, () -> System.out.println(pid));
    }

    Installation install(Class<?> service, Class<?>... values) {
        return worker.install(new Program(
                "sample",
                SampleProgram.class,
                folder.resolve("classes.jar"),
                poison,
                List.of(service),
                List.of(values),
                root,
                _ -> this));
    }

    @Override
    public Path folder() {
        return folder;
    }

    @Override
    public Duration callDeadline() {
        return deadline;
    }

    @Override
    public Duration loadTimeout() {
        return Duration.ofMinutes(1);
    }

    @Override
    public void started(long pid) {
        starts.add(pid);
    }

    @Override
    public void ended(long pid, String how) {
        deaths.add(how);
    }

    @Override
    public void close() {
        worker.close();
    }
}
