package org.backplane.nvidia.spi;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.api.LibraryVersion;
import org.backplane.spi.Library;
import org.backplane.spi.UserText;
import org.jspecify.annotations.Nullable;

/**
 * The places where CUDA's libraries and headers are installed. The resolver looks there for a backend's main library,
 * and a backend for what that library needs besides.
 */
public final class CudaToolkit {
    /** The header that marks the toolkit's include folder. */
    public static final String RUNTIME_HEADER = "cuda_runtime.h";

    private static final List<String> VARIABLES = List.of("CUDA_HOME", "CUDA_PATH");
    private static final List<String> PREFIXES = List.of("/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda");
    private static final List<String> WINDOWS_PREFIXES =
            List.of("%ProgramFiles%/NVIDIA/CUDNN/v*", "%ProgramFiles%/NVIDIA GPU Computing Toolkit/CUDA/v*");
    private static final String WHEELS_OF_13 = "cu13";

    /** Where an install has its libraries. CUDA 13 has its DLLs one folder further down than CUDA 12. */
    private static final List<String> LIBRARY_FOLDERS = List.of("lib64", "lib", "bin", "bin/x64", "bin/x86_64");

    private CudaToolkit() {}

    /** Returns a library's file name on this system, such as {@code libcudart.so.13} or {@code cudart64_13.dll}. */
    public static String fileName(String library, int major) {
        String version = library.equals("nvrtc") ? major + "0_0" : Integer.toString(major);
        return Library.nameHere("lib" + library + ".so." + major, library + "64_" + version + ".dll");
    }

    /** Returns a folder and those below it in which an install may have its libraries. */
    public static List<Path> libraryFolders(Path install) {
        return Stream.concat(Stream.of(install), LIBRARY_FOLDERS.stream().map(install::resolve))
                .toList();
    }

    /** Has the resolver look for a library in the toolkits, after the library's own variables. */
    public static Library inToolkits(Library library, String... ownVariables) {
        return library.withVariables(Stream.concat(Stream.of(ownVariables), VARIABLES.stream())
                        .toArray(String[]::new))
                .withInstallFolders(Stream.concat(PREFIXES.stream(), WINDOWS_PREFIXES.stream())
                        .toArray(String[]::new));
    }

    /** Has it look in the wheels of NVRTC and the runtime too. Both search the same places, so that they agree on a version. */
    public static Library inToolkitsAndWheels(Library library) {
        return inToolkits(library)
                .withWheelFolders(Stream.of(WHEELS_OF_13, CudaWheel.NVRTC.folder(), CudaWheel.RUNTIME.folder())
                        .flatMap(folder -> LIBRARY_FOLDERS.stream().map(below -> "nvidia/" + folder + "/" + below))
                        .toArray(String[]::new));
    }

    /** Returns the install that a folder of libraries belongs to, and where a wheel beside it would be. */
    public static List<Path> near(Path libraries, CudaWheel wheel) {
        Path top =
                libraries.endsWith("bin/x64") || libraries.endsWith("bin/x86_64") ? libraries.resolve("..") : libraries;
        return Stream.of(
                        "..",
                        "../../" + wheel.folder(),
                        "../../" + WHEELS_OF_13,
                        "../targets/x86_64-linux",
                        "../targets/sbsa-linux")
                .map(place -> top.resolve(place).normalize())
                .toList();
    }

    /** Returns the toolkits that variables name, and then the usual ones, newest first. They need not exist. */
    public static List<Path> toolkits(Function<String, @Nullable String> environment, String... moreVariables) {
        Stream<Path> named = Stream.concat(VARIABLES.stream(), Stream.of(moreVariables))
                .flatMap(name -> variable(environment, name).stream());
        return Stream.concat(
                        named, PREFIXES.stream().flatMap(CudaToolkit::expand).filter(Path::isAbsolute))
                .toList();
    }

    /** A relative value is ignored: it would make the working folder a source of native code. */
    private static Optional<Path> variable(Function<String, @Nullable String> environment, String name) {
        return Optional.ofNullable(environment.apply(name))
                .map(String::strip)
                .filter(value -> new File(value).isAbsolute() || value.startsWith("~"))
                .map(UserText::path);
    }

    private static Stream<Path> expand(String prefix) {
        if (!prefix.endsWith("*")) {
            return Stream.of(Path.of(prefix));
        }
        String start = prefix.substring(0, prefix.length() - 1);
        return Stream.of(requireNonNullElse(new File(prefix).getParentFile().listFiles(), new File[0]))
                .map(File::getPath)
                .filter(path -> path.matches(Pattern.quote(start) + "\\d{1,4}(\\.\\d{1,4})*"))
                .sorted(Comparator.comparing((String path) -> new LibraryVersion(path.substring(start.length())))
                        .reversed())
                .map(Path::of);
    }

    /**
     * Returns the include folders that suit a compiler: those of its own install, or else of the first toolkit that has
     * the runtime's headers. With no such headers anywhere, it returns what the compiler's own install has.
     */
    public static List<Path> headersFor(Path compilerFolder, Function<String, @Nullable String> environment) {
        List<Path> own = near(compilerFolder, CudaWheel.RUNTIME);
        return Stream.concat(own.stream(), toolkits(environment, "CUDA_DIR").stream())
                .map(CudaToolkit::headersIn)
                .filter(folders -> !folders.isEmpty())
                .findFirst()
                .orElseGet(() -> withCompanions(own.getFirst().resolve("include")));
    }

    /** Returns the include folders of an install or of its include folder, or none if it lacks the runtime's headers. */
    public static List<Path> headersIn(Path place) {
        return Stream.of(place, place.resolve("include"))
                .filter(folder -> Files.isRegularFile(folder.resolve(RUNTIME_HEADER)))
                .findFirst()
                .map(CudaToolkit::withCompanions)
                .orElse(List.of());
    }

    /** CUDA 13 has the C++ library in a subfolder, and each wheel of CUDA 12 has an include folder of its own. */
    private static List<Path> withCompanions(Path include) {
        Stream<String> wheels = Stream.of(CudaWheel.CCCL, CudaWheel.CRT, CudaWheel.CURAND)
                .map(wheel -> "../../" + wheel.folder() + "/include");
        return Stream.concat(Stream.of(".", "cccl"), wheels)
                .map(each -> include.resolve(each).normalize())
                .filter(Files::isDirectory)
                .toList();
    }
}
