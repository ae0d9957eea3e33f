package org.backplane.nvidia.nvrtc;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.backplane.nvidia.Program;
import org.backplane.nvidia.spi.CudaToolkit;
import org.backplane.nvidia.spi.CudaWheel;
import org.backplane.nvidia.spi.IncludeOptions;
import org.backplane.runtime.Log;

/** The headers that every program may include, and the advice for one that is missing. It is thread-safe. */
record SystemHeaders(Path compilerFolder, int cudaMajor, StandardHeaders standard) {
    private static final Pattern NOT_FOUND = Pattern.compile("(?:cannot|could not) open source file \"([^\"]++)\"");
    private static final Pattern MATH_CONSTANT =
            Pattern.compile("identifier \"(INFINITY|NAN|HUGE_VALF?|M_[A-Z0-9_]++)\" is undefined");
    private static final Pattern DRIVER_FUNCTION = Pattern.compile("\\bcuda\\.h\\(\\d++\\): error: .*host function");

    private static final Map<CudaWheel, Pattern> CONTENTS = Map.of(
            CudaWheel.CCCL, Pattern.compile("(cuda|cub|thrust|nv)/.*"),
            CudaWheel.CRT, Pattern.compile("crt/.*"),
            CudaWheel.CURAND, Pattern.compile("curand\\w*\\.h"),
            CudaWheel.RUNTIME,
                    Pattern.compile(
                            "cooperative_groups[./].*|(cuda|cuda_(awbarrier|bf16|fp\\d+|pipeline|runtime)\\w*|cuComplex|mma"
                                    + "|math_constants|builtin_types|(vector|device|driver)_(types|functions)|device_launch_parameters)\\.h"));

    /** Returns the folders to search after the program's own. */
    List<Path> includePath(Program program) {
        boolean bringsCuda = IncludeOptions.folders(program.options()).stream()
                .anyMatch(folder -> new File(folder, CudaToolkit.RUNTIME_HEADER).isFile());
        List<Path> folders =
                new ArrayList<>(bringsCuda ? List.of() : CudaToolkit.headersFor(compilerFolder, System::getenv));
        try {
            standard.restore();
            folders.add(standard.folder());
        } catch (IOException e) {
            // As on a full disk. A program that needs none of them still compiles.
            Log.get()
                    .log(
                            System.Logger.Level.WARNING,
                            "cannot write the standard headers to " + standard.folder() + ": " + e);
        }
        return List.copyOf(folders);
    }

    /**
     * Returns the program with what nvcc would have given it, if the log shows that it failed for lack of that. Both
     * additions come only on demand, since they would change programs that compile without them.
     */
    Optional<Program> repaired(Program program, String log) {
        List<String> additions = new ArrayList<>();
        if (MATH_CONSTANT.matcher(log).find()) {
            additions.add("--pre-include=" + standard.folder().resolve("math.h")); // nvcc always includes it.
        }
        if (DRIVER_FUNCTION.matcher(log).find()) {
            additions.add("--device-as-default-execution-space"); // NVRTC refuses even to declare a host function.
        }
        additions.removeAll(program.options());
        return additions.isEmpty()
                ? Optional.empty()
                : Optional.of(program.withOptions(additions.toArray(String[]::new)));
    }

    /** Returns which package has the header that the log misses, or an empty string. */
    String advice(String log) {
        Matcher missing = NOT_FOUND.matcher(log);
        if (!missing.find()) {
            return "";
        }
        String header = missing.group(1);
        return CONTENTS.entrySet().stream()
                .filter(wheel -> wheel.getValue().matcher(header).matches())
                .map(wheel -> " (%s is not installed beside NVRTC or in a CUDA toolkit: pip install %s)"
                        .formatted(header, wheel.getKey().nameFor(cudaMajor)))
                .findFirst()
                .orElse("");
    }
}
