package org.backplane.launcher.shell;

import java.io.File;
import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.felix.gogo.runtime.CommandNotFoundException;
import org.apache.felix.gogo.runtime.CommandSessionImpl;
import org.apache.felix.service.command.CommandProcessor;
import org.apache.felix.service.command.CommandSession;
import org.apache.felix.service.command.Converter;
import org.apache.felix.service.command.Function;
import org.apache.felix.service.command.Job;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;
import org.osgi.framework.ServiceReference;

/** A Gogo session that prints every command's result, and a failure as its message alone. */
public final class Session implements Shell, AutoCloseable {
    /**
     * What the framework needs for sessions. Gogo's bundle must run on the launcher's copy of its classes: with two
     * copies, a closure cannot see the job that it runs in.
     */
    public static final Map<String, String> FRAMEWORK_PROPERTIES = Map.of(
            Constants.FRAMEWORK_BUNDLE_PARENT,
            Constants.FRAMEWORK_BUNDLE_PARENT_FRAMEWORK,
            Constants.FRAMEWORK_BOOTDELEGATION,
            "org.apache.felix.gogo.runtime,org.apache.felix.gogo.runtime.*,"
                    + "org.apache.felix.service.command,org.apache.felix.service.threadio",
            "gosh.args",
            "--nointeractive");

    /** The variable in which Gogo's {@code cd}, {@code cat} and {@code install} keep the working folder. */
    private static final String WORKING_FOLDER = "_cwd";

    /** Gogo has no type for this failure. */
    private static final Pattern CANNOT_COERCE = Pattern.compile("Cannot coerce _?(\\w+)\\(.*\\) to any of \\[(.*)]");

    private final Bundle framework;
    private final CommandProcessor processor;
    private final CommandCatalog catalog;
    private final InputStream in;
    private final PrintStream out;
    private final PrintStream err;
    /** Finds Gogo's own commands, which variables hide in the user's session. */
    private final CommandSession unshadowed;

    private volatile CommandSession gogo;
    private volatile boolean exited;
    private volatile boolean interrupted;
    private volatile boolean abandoned;
    private volatile boolean redirectionFailed;

    /** Opens a session whose relative paths start from the working folder. */
    public Session(BundleContext context, InputStream in, PrintStream out, PrintStream err, Path workingFolder) {
        this.framework = context.getBundle(Constants.SYSTEM_BUNDLE_ID);
        this.in = in;
        this.out = out;
        this.err = err;
        ServiceReference<CommandProcessor> reference = context.getServiceReference(CommandProcessor.class);
        if (reference == null) {
            throw new IllegalStateException("Gogo's runtime bundle has stopped\n  fix: restart Backplane");
        }
        processor = context.getService(reference);
        catalog = new CommandCatalog(context);
        unshadowed = newGogo();
        gogo = newGogo();
        gogo.put(WORKING_FOLDER, workingFolder.toFile());
        gogo.put(CommandSession.OPTION_NO_GLOB, true);
        new BundleCommands(context, this::call).shadowIn(gogo);
        new ScriptCommands(this::call).shadowIn(gogo);
        gogo.put("help", (Function) this::help);
        gogo.put("exit", (Function) (_, _) -> {
            exited = true;
            return null;
        });
    }

    /** Calls one of Gogo's own commands by its full name. */
    interface GogoCommands {
        @Nullable
        Object call(CommandSession session, String command, List<?> words) throws Exception;
    }

    static Path workingFolder(CommandSession session) {
        return session.get(WORKING_FOLDER) instanceof File folder ? folder.toPath() : session.currentDir();
    }

    private CommandSession newGogo() {
        CommandSession session = processor.createSession(keptOpen(in), keptOpen(out), keptOpen(err));
        session.setJobListener((job, _, status) -> jobChanged(job, status));
        return session;
    }

    private void jobChanged(Job job, Job.Status status) {
        if (status == Job.Status.Done) {
            PrintStream last = job.processes().getLast().out();
            // Inside another job, it may be a pipe whose reader needed no more.
            if (job.parent() == null && last != null && last.checkError()) {
                redirectionFailed = true;
            }
        } else if (abandoned) {
            throw new CancellationException("the session has ended");
        } else {
            job.session().currentDir(workingFolder(job.session()));
        }
    }

    @Override
    public boolean isOpen() {
        return !exited && !abandoned && framework.getState() == Bundle.ACTIVE;
    }

    @Override
    public List<String> complete(List<String> words) {
        return catalog.complete(words);
    }

    @Override
    public boolean run(String script) {
        interrupted = false;
        try {
            for (String command : Scripts.split(script)) {
                redirectionFailed = false;
                if (isOpen()) {
                    print(gogo, gogo.execute(command), out);
                }
                if (redirectionFailed || out.checkError()) {
                    throw new IOException(OUTPUT_FAILED);
                }
            }
            return true;
        } catch (Exception e) {
            err.println(interrupted ? "interrupted" : explain(e));
            return false;
        } finally {
            if (interrupted) {
                renewGogo();
            }
        }
    }

    static void print(CommandSession session, @Nullable Object result, PrintStream to) {
        if (result != null) {
            to.println(session.format(result, Converter.INSPECT).toString().stripTrailing());
        }
    }

    @Override
    public void interrupt() {
        Job job = gogo.foregroundJob();
        if (job != null) {
            interrupted = true;
            job.interrupt();
        }
    }

    /** An interrupt during a write closes a Gogo session's channels for good. The variables move to a new session. */
    private void renewGogo() {
        CommandSession old = gogo;
        CommandSession fresh = newGogo();
        ((CommandSessionImpl) old).getVariables().forEach(fresh::put);
        gogo = fresh;
        old.close();
    }

    /** Lets the running command finish, and starts no other, also inside a loop. Any thread may call it. */
    public void abandon() {
        abandoned = true;
    }

    /** Interrupts all that still runs, in the background too. */
    @Override
    public void close() {
        gogo.close();
        unshadowed.close();
    }

    private String explain(Throwable failure) {
        if ((failure instanceof ExecutionException || failure instanceof InvocationTargetException)
                && failure.getCause() != null) {
            return explain(failure.getCause());
        }
        String message = failure.getMessage();
        Matcher misfit = CANNOT_COERCE.matcher(String.valueOf(message));
        if (misfit.lookingAt()) {
            return misfit.group(1) + " does not take these arguments; it takes "
                    + misfit.group(2).replaceAll("CommandSession(, )?", "");
        }
        return switch (failure) {
            case CommandNotFoundException unknown -> catalog.unknown(unknown.getCommand());
            // Their messages are no more than the file's name.
            case FileSystemException file
            when file.getReason() == null ->
                "cannot open " + message + ": "
                        + file.getClass().getSimpleName().replace("Exception", "");
            default -> message == null || failure instanceof Error ? failure.toString() : message;
        };
    }

    private @Nullable Object help(CommandSession session, List<Object> words) throws Exception {
        List<String> names = words.stream()
                .map(String::valueOf)
                .filter(word -> !word.equals("--json"))
                .toList();
        boolean json = names.size() < words.size();
        if (names.isEmpty()) {
            return json ? catalog.overviewAsJson() : catalog.overview();
        }
        String name = catalog.resolve(names.getFirst())
                .orElseThrow(() -> new IllegalArgumentException(catalog.unknown(names.getFirst())));
        if (catalog.describesItself(name)) {
            return call(session, name, json ? List.of("--help", "--json") : List.of("--help"));
        }
        return call(session, "felix:help", List.of(name));
    }

    private @Nullable Object call(CommandSession session, String command, List<?> words) throws Exception {
        if (!(unshadowed.get(command) instanceof Function function)) {
            throw new IllegalStateException("the bundle of " + command + " has stopped\n  fix: restart Backplane");
        }
        return function.execute(session, new ArrayList<>(words));
    }

    private static InputStream keptOpen(InputStream stream) {
        return new FilterInputStream(stream) {
            @Override
            public void close() {}
        };
    }

    private static OutputStream keptOpen(OutputStream stream) {
        return new FilterOutputStream(stream) {
            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                stream.write(bytes, offset, length);
            }

            @Override
            public void close() {}
        };
    }
}
