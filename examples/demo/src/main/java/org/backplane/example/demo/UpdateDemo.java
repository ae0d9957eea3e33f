package org.backplane.example.demo;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.BackplaneException;
import org.backplane.command.Arguments;
import org.backplane.command.Command;
import org.backplane.command.Result;
import org.backplane.command.Usage;
import org.backplane.example.checksum.Checksum;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/** {@code demo:update}: updates the zlib bundle under load, with the Java fallback and then without. */
@Component
public final class UpdateDemo implements Command {
    private static final int UPDATES = 10;
    private static final String FALLBACK = "java-checksum";

    private record Round(boolean fallback, int updates, long calls, long failures, Map<String, Long> engines) {
        @Override
        public String toString() {
            return "  %-26s %d updates, %d calls, %d failures; served by %s"
                    .formatted(
                            (fallback ? "with" : "without") + " the Java fallback:", updates, calls, failures, engines);
        }
    }

    private final BundleContext context;
    private final BackendResolver resolver;
    private final Checksum checksum;

    @Activate
    public UpdateDemo(BundleContext context, @Reference BackendResolver resolver, @Reference Checksum checksum) {
        this.context = context;
        this.resolver = resolver;
        this.checksum = checksum;
    }

    @Override
    public Usage usage() {
        return Usage.of("demo:update", "Example: update the zlib bundle while threads call it");
    }

    @Override
    public Result run(Arguments arguments) throws BundleException, InterruptedException {
        BackendStatus zlib = resolver.awaitBackend("zlib");
        if (zlib.state() != BackendStatus.State.AVAILABLE) {
            throw new BackendUnavailableException("the demo needs zlib", zlib.findings());
        }
        Bundle bundle = Stream.of(context.getBundles())
                .filter(each -> "org.backplane.example.checksum.zlib".equals(each.getSymbolicName()))
                .findFirst()
                .orElseThrow();
        List<Round> rounds = new ArrayList<>();
        resolver.enable(FALLBACK);
        rounds.add(round(bundle, true));
        resolver.disable(FALLBACK);
        try {
            rounds.add(round(bundle, false));
        } finally {
            resolver.enable(FALLBACK);
        }
        String text = "\nUpdating the zlib bundle while " + Callers.THREADS + " threads call it:\n"
                + rounds.stream().map(Round::toString).collect(joining("\n"));
        if (rounds.stream().anyMatch(round -> round.failures() > 0)) {
            throw new BackplaneException(text.strip());
        }
        return new Result(rounds, text);
    }

    private Round round(Bundle bundle, boolean fallback) throws BundleException, InterruptedException {
        Callers callers = new Callers(checksum);
        try (callers) {
            for (int update = 0; update < UPDATES; update++) {
                callers.awaitMoreCalls();
                bundle.update();
                resolver.awaitBackend("zlib");
            }
            callers.awaitMoreCalls();
        }
        return new Round(fallback, UPDATES, callers.calls(), callers.failures(), callers.engines());
    }
}
