package org.backplane.module.shell;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.backplane.api.Finding;
import org.backplane.api.GenerationStatus;
import org.backplane.command.Result;
import org.backplane.module.ClassInfo;
import org.backplane.module.FunctionInfo;
import org.backplane.module.ModulePart;
import org.backplane.module.ModuleStatus;
import org.jspecify.annotations.Nullable;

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
            List<Finding> findings,
            Map<String, List<FunctionInfo.Parameter>> parameters,
            @Nullable String device,
            List<ClassReport> classes) {}

    /** The fields have their types, and the others their signatures, or the empty text. */
    private record ClassReport(
            String name,
            @Nullable String parent,
            @Nullable String constructor,
            Map<String, String> fields,
            Map<String, String> methods,
            Map<String, String> staticMethods) {}

    private ModuleReports() {}

    private static Report report(ModuleStatus module) {
        Map<String, String> signatures = new TreeMap<>();
        Map<String, String> docs = new TreeMap<>();
        Map<String, List<FunctionInfo.Parameter>> parameters = new TreeMap<>();
        for (FunctionInfo function : module.functions()) {
            module.device().ifPresent(_ -> parameters.put(function.name(), function.parameters()));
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
                module.findings(),
                parameters,
                module.device().map(Object::toString).orElse(null),
                module.classes().stream().map(ModuleReports::report).toList());
    }

    private static ClassReport report(ClassInfo type) {
        Map<String, String> fields = new LinkedHashMap<>();
        type.fields().forEach(field -> fields.put(field.name(), field.type().toString()));
        return new ClassReport(
                type.name(),
                type.parent().orElse(null),
                type.constructor().map(ModuleReports::signature).orElse(null),
                fields,
                signatures(type.methods()),
                signatures(type.staticMethods()));
    }

    private static Map<String, String> signatures(List<FunctionInfo> methods) {
        Map<String, String> signatures = new LinkedHashMap<>();
        methods.forEach(method -> signatures.put(method.name(), signature(method)));
        return signatures;
    }

    private static String signature(FunctionInfo function) {
        return function.parameters().isEmpty()
                ? function.signature().map(Object::toString).orElse("")
                : function.parameters().stream().map(Object::toString).collect(joining(", ", "(", ")"));
    }

    private static String section(ClassReport type) {
        List<List<String>> rows = new ArrayList<>();
        if (type.constructor() != null) {
            rows.add(List.of("constructor", "", type.constructor()));
        }
        type.fields().forEach((name, text) -> rows.add(List.of("field", name, text)));
        type.methods().forEach((name, text) -> rows.add(List.of("method", name, text)));
        type.staticMethods().forEach((name, text) -> rows.add(List.of("static", name, text)));
        return Result.section("class " + type.name(), rows);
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
                report.name() + ": " + report.kind() + (report.device() == null ? "" : " on " + report.device())
                        + " from " + report.path()
                        + Result.section("findings", findings)
                        + Result.section("functions", functions)
                        + report.classes().stream().map(ModuleReports::section).collect(joining())
                        + Result.section("imports", imports)
                        + generations(module));
    }

    private static List<String> row(FunctionInfo function) {
        Optional<String> summary =
                function.doc().flatMap(doc -> doc.strip().lines().findFirst());
        return List.of(function.name(), signature(function), summary.orElse(""));
    }

    private static String generations(ModuleStatus module) {
        return Result.section(
                "generations",
                module.generations().stream()
                        .map(each -> List.of(
                                Long.toString(each.id()),
                                each.state().name(),
                                each.path().map(Object::toString).orElse("")
                                        + each.pid()
                                                .map(pid -> "  (pid " + pid + ")")
                                                .orElse("")))
                        .toList());
    }
}
