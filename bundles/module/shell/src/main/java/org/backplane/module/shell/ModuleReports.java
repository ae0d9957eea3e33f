package org.backplane.module.shell;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.backplane.api.Finding;
import org.backplane.api.GenerationStatus;
import org.backplane.command.Result;
import org.backplane.module.FunctionInfo;
import org.backplane.module.ModulePart;
import org.backplane.module.ModuleStatus;

/** Shows modules to programs and to people. */
final class ModuleReports {
    private record Report(
            String name,
            String path,
            String kind,
            int propertyMask,
            List<String> functions,
            Map<String, String> signatures,
            Map<String, String> docs,
            List<ModulePart> imports,
            List<GenerationStatus> generations,
            List<Finding> findings) {}

    private ModuleReports() {}

    private static Report report(ModuleStatus module) {
        Map<String, String> signatures = new TreeMap<>();
        Map<String, String> docs = new TreeMap<>();
        for (FunctionInfo function : module.functions()) {
            function.signature().ifPresent(signature -> signatures.put(function.name(), signature.toString()));
            function.doc().ifPresent(doc -> docs.put(function.name(), doc));
        }
        ModulePart root = module.parts().getFirst();
        return new Report(
                module.name(),
                module.source(),
                root.kind(),
                root.propertyMask(),
                root.functions(),
                signatures,
                docs,
                module.parts().subList(1, module.parts().size()),
                module.generations(),
                module.findings());
    }

    static Result list(List<ModuleStatus> modules) {
        List<Report> reports = modules.stream().map(ModuleReports::report).toList();
        List<List<String>> rows = new ArrayList<>(List.of(List.of("NAME", "GENERATION", "FUNCTIONS", "SOURCE")));
        for (Report report : reports) {
            rows.add(List.of(
                    report.name(),
                    Long.toString(report.generations().getLast().id()),
                    Integer.toString(report.functions().size()),
                    report.path()));
        }
        return new Result(
                reports, reports.isEmpty() ? "no module is loaded: run module:load NAME PATH" : Result.table(rows));
    }

    static Result unloaded(ModuleStatus module) {
        return new Result(report(module), module.name() + " is unloaded" + generations(module));
    }

    static Result info(ModuleStatus module) {
        Report report = report(module);
        List<List<String>> functions =
                module.functions().stream().map(ModuleReports::row).toList();
        List<List<String>> imports = report.imports().stream()
                .map(part -> List.of(Integer.toString(part.index()), part.kind(), String.join(" ", part.functions())))
                .toList();
        List<List<String>> findings = report.findings().stream()
                .map(each -> List.of(each.code() + ": " + each))
                .toList();
        return new Result(
                report,
                report.name() + ": " + report.kind() + " from " + report.path()
                        + Result.section("findings", findings)
                        + Result.section("functions", functions)
                        + Result.section("imports", imports)
                        + generations(module));
    }

    private static List<String> row(FunctionInfo function) {
        Optional<String> summary =
                function.doc().flatMap(doc -> doc.strip().lines().findFirst());
        return List.of(
                function.name(), function.signature().map(Object::toString).orElse(""), summary.orElse(""));
    }

    private static String generations(ModuleStatus module) {
        return Result.section(
                "generations",
                module.generations().stream()
                        .map(each -> List.of(
                                Long.toString(each.id()),
                                each.state().name(),
                                each.path().map(Object::toString).orElse("")))
                        .toList());
    }
}
