package org.backplane.nvidia.shell;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.api.LibraryVersion;
import org.backplane.command.Arguments;
import org.backplane.command.Command;
import org.backplane.command.Result;
import org.backplane.command.Usage;
import org.backplane.nvidia.CompiledProgram;
import org.backplane.nvidia.KernelManager;
import org.backplane.nvidia.Nvrtc;
import org.backplane.nvidia.Program;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/** {@code rtc:compile}. */
@Component
public final class CompileCommand implements Command {
    private record Report(
            String format, int bytes, String loweredName, LibraryVersion compilerVersion, boolean cached) {}

    private final Nvrtc nvrtc;
    private final KernelManager kernels;

    @Activate
    public CompileCommand(@Reference Nvrtc nvrtc, @Reference KernelManager kernels) {
        this.kernels = kernels;
        this.nvrtc = nvrtc;
    }

    @Override
    public Usage usage() {
        return new Usage(
                "rtc:compile",
                "Compile a kernel in a CUDA C++ file with NVRTC",
                List.of(
                        new Usage.Option("--arch", "sm_90", "sm_NN for a cubin, compute_NN for PTX; by default, PTX"),
                        new Usage.Option("--out", "FILE", "write the code to this file"),
                        new Usage.Option("--option", "TEXT", "pass an option to the compiler; may be repeated")),
                List.of(Usage.Operand.required("SOURCE"), Usage.Operand.required("KERNEL")));
    }

    @Override
    public Result run(Arguments arguments) throws IOException {
        Path source = arguments.path("SOURCE");
        String kernel = arguments.get("KERNEL");
        Program program = SourceFiles.program(source)
                .withOptions(arguments.all("--option").toArray(String[]::new))
                .withNameExpressions(kernel);
        KernelManager.Build build =
                build(arguments.find("--arch").map(program::withArchitecture).orElse(program));
        CompiledProgram compiled = build.program();

        byte[] code = compiled.code();
        String format = compiled.format().name().toLowerCase(Locale.ROOT);
        Report report = new Report(
                format, code.length, compiled.loweredName(kernel), compiled.compilerVersion(), build.cached());
        String text = compiled.log() + report.loweredName() + ": " + code.length + " bytes of " + format
                + " from NVRTC " + report.compilerVersion() + (build.cached() ? ", cached" : "");
        if (arguments.find("--out").isPresent()) {
            SourceFiles.writeOutput(arguments.path("--out"), code, source);
            text += ", written to " + arguments.path("--out");
        }
        return new Result(report, text);
    }

    /** The kernel manager adds the CUDA headers and the disk cache. Without it, NVRTC alone still compiles. */
    private KernelManager.Build build(Program program) {
        try {
            return kernels.build(program);
        } catch (BackendUnavailableException e) {
            if (e.findings().stream().anyMatch(finding -> finding.code() == Finding.Code.BAD_SETTING)) {
                throw e;
            }
            return new KernelManager.Build(nvrtc.compile(program), false);
        }
    }
}
