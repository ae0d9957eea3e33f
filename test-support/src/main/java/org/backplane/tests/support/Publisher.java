package org.backplane.tests.support;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.backplane.api.Finding;
import org.backplane.runtime.Refusals;
import org.backplane.testkit.Container;
import org.osgi.framework.FrameworkUtil;

/** Puts files into a watched folder in the ways that people and their tools do. */
public record Publisher(Path folder) {
    public Publisher {
        folder.toFile().mkdirs();
    }

    public Path byRename(String name, byte[] content) throws IOException {
        return Files.move(
                Files.write(folder.resolve("." + name), content), folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    }

    /** As a reproducible build is published: with the same time as every other. */
    public Path withFixedTime(String name, byte[] content) throws IOException {
        Path next = Files.setLastModifiedTime(Files.write(folder.resolve("." + name), content), FileTime.fromMillis(0));
        return Files.move(next, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    }

    public Path inPlace(String name, byte[] content) throws IOException {
        return Files.write(folder.resolve(name), content);
    }

    /** Writes over the old contents, as {@code rsync --inplace} does, and stalls half way. */
    public void slowly(String name, byte[] content, Duration stall) throws IOException, InterruptedException {
        try (RandomAccessFile file = new RandomAccessFile(folder.resolve(name).toFile(), "rw")) {
            file.write(content, 0, content.length / 2);
            Thread.sleep(stall);
            file.write(content, content.length / 2, content.length - content.length / 2);
            file.setLength(content.length);
        }
    }

    /** Replaces all files at once, as the kubelet does: each is a link through {@code ..data}, which is renamed. */
    public void asVolume(Map<String, byte[]> files) throws IOException {
        Path version = Files.createTempDirectory(folder, "..");
        for (Map.Entry<String, byte[]> file : files.entrySet()) {
            Files.write(version.resolve(file.getKey()), file.getValue());
        }
        Files.move(
                Files.createSymbolicLink(folder.resolve("..data_tmp"), version.getFileName()),
                folder.resolve("..data"),
                StandardCopyOption.ATOMIC_MOVE);
        for (String name : files.keySet()) {
            if (!Files.isSymbolicLink(folder.resolve(name))) {
                Files.createSymbolicLink(folder.resolve(name), Path.of("..data", name));
            }
        }
    }

    public void remove(String name) throws IOException {
        Files.delete(folder.resolve(name));
    }

    /** Has a container's deployer of one kind watch this folder, as the launcher does, and waits for what is in it. */
    public void watchIn(Container container, String kind) throws InterruptedException, ExecutionException {
        CompletableFuture<Future<?>> firstRound = new CompletableFuture<>();
        Consumer<Future<?>> launcher = firstRound::complete;
        Map<String, Object> properties =
                Map.of("backplane.deploy.kind", kind, "backplane.deploy.folders", new Path[] {folder});
        container.context().registerService(Consumer.class.getName(), launcher, FrameworkUtil.asDictionary(properties));
        firstRound.get().get();
    }

    /** Returns what a container's deployers and backends hold against the files that they were given. */
    public static List<Finding> refusalsIn(Container container) throws Exception {
        return container.references(Refusals.class, null).stream()
                .flatMap(reference -> ((Refusals) container.context().getService(reference)).refusals().stream())
                .toList();
    }
}
