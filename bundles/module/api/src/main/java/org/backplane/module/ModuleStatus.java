package org.backplane.module;

import java.util.List;
import java.util.Optional;
import org.backplane.api.Finding;
import org.backplane.api.GenerationStatus;

/**
 * A snapshot of a named module.
 *
 * @param source the file, or the place in a bundle, that the latest generation came from
 * @param parts as {@link KernelModule#parts()}
 * @param functions the root's functions
 * @param findings its warnings, and why the latest swap was refused if it was
 * @param generations oldest first; of those that have ended, only the latest few are kept
 * @param classes those that the library has registered, by name
 * @param device where it runs, if it is a model
 */
public record ModuleStatus(
        String name,
        String source,
        List<ModulePart> parts,
        List<FunctionInfo> functions,
        List<Finding> findings,
        List<GenerationStatus> generations,
        List<ClassInfo> classes,
        Optional<TensorDevice> device) {
    public ModuleStatus {
        parts = List.copyOf(parts);
        functions = List.copyOf(functions);
        findings = List.copyOf(findings);
        generations = List.copyOf(generations);
        classes = List.copyOf(classes);
    }

    /** Describes a module that has no classes, and is no model. */
    public ModuleStatus(
            String name,
            String source,
            List<ModulePart> parts,
            List<FunctionInfo> functions,
            List<Finding> findings,
            List<GenerationStatus> generations) {
        this(name, source, parts, functions, findings, generations, List.of(), Optional.empty());
    }
}
