package org.backplane.worker;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.backplane.api.BackplaneException;
import org.backplane.runtime.Log;
import org.backplane.worker.channel.Peer;
import org.backplane.worker.channel.Scope;
import org.backplane.worker.linux.PrivateSocket;
import org.backplane.worker.linux.Processes;
import org.backplane.worker.memory.SharedMemory;
import org.backplane.worker.wire.Schema;

/** A worker's own process: a JVM with no OSGi framework, which runs the programs that its parent names. */
final class WorkerMain implements Protocol.Child, WorkerProgram.Context {
    /** This heap is small, so collecting it is cheap beside mapping so much. */
    private static final long COLLECT_AFTER = 128 << 20;

    /** The first program's classes are on the class path, and this adds those of later ones. */
    private static final class ProgramLoader extends URLClassLoader {
        ProgramLoader() {
            super(new URL[0], ClassLoader.getSystemClassLoader());
        }

        void add(Path jar) {
            try {
                addURL(jar.toUri().toURL());
            } catch (MalformedURLException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private record Running(WorkerProgram program, List<Class<?>> services) {}

    private final Path folder;
    private final Schema schema = new Schema();
    private final ProgramLoader loader = new ProgramLoader();
    private final Map<Long, Running> programs = new ConcurrentHashMap<>();
    private final Peer parent;

    private WorkerMain(long parentPid, Path folder, PrivateSocket socket) {
        this.folder = folder;
        this.parent = new Peer(parentPid, false, schema, socket, fault -> {
            fault.ifPresent(what -> {
                System.err.println("the parent " + what);
                Processes.exitNow();
            });
            return "the connection to the parent has ended";
        });
    }

    /** Takes the parent's process id, the descriptor of its listening socket, and a folder. */
    public static void main(String[] arguments) throws IOException {
        long parentPid = Long.parseLong(arguments[0]);
        Processes.becomeWorkerOf(parentPid);
        Path folder = Path.of(arguments[2]);
        PrivateSocket socket = PrivateSocket.listen(folder);
        new WorkerMain(parentPid, folder, socket).run(Integer.parseInt(arguments[1]), socket.descriptor());
    }

    private void run(int parentSocket, int ownSocket) {
        SharedMemory.collectAfter(COLLECT_AFTER);
        MemorySource.attach(true);
        schema.add(Protocol.TYPES);
        parent.reach(parentSocket);
        parent.offer(Protocol.ROOT, this, scope("the worker"));
        Protocol.Parent root = parent.root(Protocol.ROOT, scope("the worker")).as(Protocol.Parent.class);
        Log.attach(new ParentLog(root));
        root.ready(ownSocket);
        parent.listen();
    }

    private Scope scope(String name) {
        return new Scope(name, Optional.empty(), this::serviceOf, () -> Duration.ZERO);
    }

    private Optional<Object> serviceOf(Class<?> type) {
        return programs.values().stream()
                .filter(running -> running.services().contains(type))
                .map(running -> running.program().service(type))
                .findFirst();
    }

    @Override
    public void define(Path classPath, List<String> types) {
        loader.add(classPath);
        schema.add(classes(types));
    }

    @Override
    public Object start(long id, String name, String main, List<String> services, Object request) throws Exception {
        WorkerProgram program =
                load(main).asSubclass(WorkerProgram.class).getConstructor().newInstance();
        Object report = program.start(request, this);
        Running running = new Running(program, classes(services));
        programs.put(id, running);
        for (int i = 0; i < services.size(); i++) {
            parent.offer(id - i, program.service(running.services().get(i)), scope(name));
        }
        return report;
    }

    @Override
    public void close(long id) {
        Running running = programs.remove(id);
        if (running != null) {
            for (int i = 0; i < running.services().size(); i++) {
                parent.withdraw(id - i);
            }
            running.program().close();
        }
    }

    private List<Class<?>> classes(List<String> names) {
        return names.stream().<Class<?>>map(this::load).toList();
    }

    private Class<?> load(String name) {
        try {
            return Class.forName(name, false, loader);
        } catch (ClassNotFoundException e) {
            throw new BackplaneException("the worker lacks the class " + name + ": have a bundle export it", e);
        }
    }

    @Override
    public Path folder() {
        return folder;
    }

    @Override
    public ClassLoader classLoader() {
        return loader;
    }

    @Override
    public void spoil(String reason) {
        System.err.println(reason);
        parent.spoil();
    }
}
