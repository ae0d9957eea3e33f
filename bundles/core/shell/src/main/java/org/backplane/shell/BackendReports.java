package org.backplane.shell;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.backplane.api.BackendStatus;
import org.backplane.api.Diagnosis;
import org.backplane.api.Finding;
import org.backplane.api.Holder;
import org.backplane.command.Result;

/** Shows backends. The JSON field names are an interface that scripts rely on. */
final class BackendReports {
    private static final String NONE = "-";

    private BackendReports() {}

    static Result list(List<BackendStatus> backends) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("NAME", "STATE", "SELECTED", "CONTRACTS", "VERSION", "PATH"));
        StringBuilder reasons = new StringBuilder();
        for (BackendStatus backend : backends) {
            rows.add(List.of(
                    backend.name(),
                    backend.state().name(),
                    backend.selected() ? "yes" : NONE,
                    orNone(backend.contracts().stream()
                            .map(name -> name.substring(name.lastIndexOf('.') + 1))
                            .collect(joining(","))),
                    text(backend.version()),
                    text(backend.path())));
            backend.findings()
                    .forEach(finding -> reasons.append("\n\n")
                            .append(backend.name())
                            .append(": ")
                            .append(finding));
        }
        String text = backends.isEmpty() ? "no backend bundle is started" : Result.table(rows) + reasons;
        return new Result(backends.stream().map(BackendReports::summary).toList(), text);
    }

    static Result info(BackendStatus backend, List<Holder> holders) {
        Map<String, Object> data = summary(backend);
        data.put("tried", backend.tried());
        data.put("symbols", backend.symbols());
        data.put("generations", backend.generations());
        data.put("holders", holders);

        String head = Result.table(List.of(
                List.of("name", backend.name()),
                List.of("state", backend.state() + (backend.selected() ? ", selected" : "")),
                List.of("contracts", orNone(String.join(", ", backend.contracts()))),
                List.of("version", text(backend.version())),
                List.of("path", text(backend.path()))));
        return new Result(
                data,
                head
                        + section("findings", backend.findings(), each -> List.of(each.code() + ": " + each))
                        + section(
                                "tried",
                                backend.tried(),
                                each -> List.of(each.path() + ": " + outcome(each, backend.findings())))
                        + section(
                                "symbols",
                                backend.symbols().entrySet(),
                                each -> List.of(each.getKey(), each.getValue() ? "yes" : "no"))
                        + section(
                                "generations",
                                backend.generations(),
                                each -> List.of(
                                        Long.toString(each.id()),
                                        each.state().name(),
                                        text(each.path())
                                                + each.pid()
                                                        .map(pid -> "  (pid " + pid + ")")
                                                        .orElse("")))
                        + section(
                                "held by",
                                holders,
                                each -> List.of(Long.toString(each.generation()), text(each.bundle()), each.what())));
    }

    /** Gives the codes for an outcome that only repeats findings, which are shown above it. */
    private static String outcome(BackendStatus.Attempt attempt, List<Finding> findings) {
        String outcome = attempt.outcome();
        for (Finding finding : findings) {
            outcome = outcome.replace(finding.message(), finding.code().name());
        }
        return outcome;
    }

    static Result diagnosis(String subject, boolean ran, Diagnosis diagnosis) {
        String verdict = subject + (diagnosis.usable() ? " is usable" : " is not usable");
        Stream<String> findings = diagnosis.findings().stream().map(each -> each.code() + ": " + each);
        if (!diagnosis.usable()) {
            return new Result(diagnosis, findings.collect(joining("\n")), Optional.of(verdict));
        }
        return new Result(
                diagnosis,
                Stream.concat(Stream.of(verdict + (ran ? "" : ", as far as reading it shows")), findings)
                        .collect(joining("\n")));
    }

    private static Map<String, Object> summary(BackendStatus backend) {
        Map<String, Object> data = new LinkedHashMap<>();
        data.put("name", backend.name());
        data.put("contracts", backend.contracts());
        data.put("state", backend.state());
        data.put("selected", backend.selected());
        data.put("version", backend.version());
        data.put("path", backend.path());
        data.put("findings", backend.findings());
        return data;
    }

    private static <T> String section(String title, Collection<T> items, Function<T, List<String>> row) {
        return Result.section(title, items.stream().map(row).toList());
    }

    private static String orNone(String text) {
        return text.isEmpty() ? NONE : text;
    }

    private static String text(Optional<?> value) {
        return value.map(Object::toString).orElse(NONE);
    }
}
