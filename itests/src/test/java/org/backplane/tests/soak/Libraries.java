package org.backplane.tests.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.backplane.api.Finding;
import org.backplane.testkit.CCompiler;
import org.backplane.tests.cuda.CudaDriver;
import org.backplane.tests.cudart.CudartStandIn;
import org.backplane.tests.cudnn.CudnnLibraries;
import org.backplane.tests.nccl.NcclWheel;
import org.backplane.tests.support.Checkout;
import org.backplane.tests.support.Needs;
import org.backplane.tests.support.TvmCompiler;

/** The pool of files: real libraries from wheels and the system, stand-ins, fixtures and bad ones. */
record Libraries(Path folder) {
    /** The fixtures are numbered from 1 to this, and each reports its number. */
    static final int VERSIONS = 3;

    static final String CALCULATOR = "libcalculator.so";

    /** A file that no swap may take, and the finding that says why. */
    record Bad(Path file, Finding.Code code) {}

    Path calculator(int version) {
        return in("calculator" + version, CALCULATOR);
    }

    /** A calculator, 1 or 2, that only a setting ever names. */
    Path configured(int version) {
        return in("configured" + version, CALCULATOR);
    }

    /** A kernel module that needs no runtime. */
    Path plain(int version) {
        return in("plain" + version, "libplain.so");
    }

    /** A kernel module that is linked to the real TVM-FFI runtime. */
    Path linked(int version) {
        return in("linked" + version, "liblinked.so");
    }

    /** A perceptron from TVM's compiler, 1 or 2. */
    Path model(int version) {
        return in("models", "perceptron-" + version + ".so");
    }

    /** A copy of the system's zlib, 1 or 2. */
    Path zlib(int copy) {
        return in("zlib" + copy, "libz.so.1");
    }

    Path nvrtc(int major) throws IOException {
        return Needs.wheel(major == 12 ? "nvidia-cuda-nvrtc-cu12" : "nvidia-cuda-nvrtc");
    }

    Path cudart(int major) {
        return in("cudart", "libcudart.so." + major);
    }

    /** The stand-in for NCCL, 1 or 2. */
    Path nccl(int copy) {
        return in("nccl" + copy, "libnccl.so.2");
    }

    List<Bad> bad() {
        return List.of(
                new Bad(in("missing", CALCULATOR), Finding.Code.NOT_FOUND),
                new Bad(in("text", CALCULATOR), Finding.Code.NOT_A_LIBRARY),
                new Bad(in("truncated", CALCULATOR), Finding.Code.TRUNCATED),
                new Bad(in("incomplete", CALCULATOR), Finding.Code.MISSING_SYMBOL),
                new Bad(in("unlinked", CALCULATOR), Finding.Code.UNDEFINED_SYMBOL),
                new Bad(in("crashing", CALCULATOR), Finding.Code.CRASHES));
    }

    /** Returns the settings that give each backend its first library. */
    Map<String, String> settings() throws IOException {
        Map<String, Path> files = new HashMap<>();
        files.put("calc", calculator(1));
        files.put("zlib", zlib(1));
        files.put("tvm-ffi", Needs.wheel("apache-tvm-ffi"));
        files.put("tvm", Needs.wheel("apache-tvm"));
        files.put("nvrtc", nvrtc(13));
        files.put("cuda", in("cuda", "libcuda.so.1"));
        files.put("cudart", cudart(13));
        files.put("cudnn", in("cudnn", "libcudnn.so.9"));
        files.put("nccl", nccl(1));
        files.put("ascend", in("cann/lib64", "libacl_rt.so"));
        files.put("hccl", in("cann/lib64", "libhccl.so"));
        files.put("nixl", Needs.wheel("nixl-cu12"));
        files.put("mooncake", in("mooncake", "libtransfer_engine.so"));
        Map<String, String> settings = new HashMap<>();
        files.forEach((backend, file) -> settings.put("backplane." + backend + ".library", file.toString()));
        settings.put("backplane.kernels.include", CudaDriver.headers().toString());
        // Nothing here waits for these to pass, so they can be long enough for any host.
        for (String limit : List.of("probe.timeout", "swap.grace", "swap.drain")) {
            settings.put("backplane." + limit, "1h");
        }
        return settings;
    }

    Path in(String subfolder, String name) {
        return folder.resolve("libraries").resolve(subfolder).resolve(name);
    }

    /** Makes the files. The other processes then find them by the folder alone. */
    void compile() throws Exception {
        Needs.cCompiler();
        try (ExecutorService compilers = Executors.newFixedThreadPool(2)) {
            List<Callable<Void>> parts =
                    List.of(this::models, this::nvidia, this::fixtures, this::ascend, this::badOnes);
            for (Future<Void> part : compilers.invokeAll(parts)) {
                part.get();
            }
        }
    }

    private Void fixtures() throws Exception {
        Path ffi = Needs.wheel("apache-tvm-ffi").resolve("tvm_ffi");
        String headers = "-I" + ffi.resolve("include");
        for (int version = 1; version <= VERSIONS; version++) {
            CCompiler.compile("calculator.c", calculator(version), "-DID=" + version);
            CCompiler.compile("module/plain.c", plain(version), "-O0", headers, "-DVERSION=" + version);
            CCompiler.compile("module/linked.c", linked(version), "-O0", headers, "-DVERSION=" + version);
        }
        CCompiler.compile("transfer/mooncake.c", in("mooncake", "libtransfer_engine.so"), "-O0");
        Path system = Stream.of(
                        "/usr/lib/" + System.getProperty("os.arch").replace("amd64", "x86_64") + "-linux-gnu",
                        "/usr/lib64",
                        "/usr/lib")
                .map(place -> Path.of(place, "libz.so.1"))
                .filter(Files::exists)
                .findFirst()
                .orElseThrow(() -> new AssertionError("the soak needs the system's libz.so.1"));
        for (int copy = 1; copy <= 2; copy++) {
            write(zlib(copy), Files.readAllBytes(system));
            write(configured(copy), Files.readAllBytes(calculator(copy)));
        }
        return null;
    }

    private Void models() throws Exception {
        TvmCompiler.run(
                Checkout.resources("module").resolve("module/models.py"), Files.createDirectories(in("models", "")));
        return null;
    }

    private Void badOnes() throws Exception {
        Path incomplete = CCompiler.compile("calculator.c", in("incomplete", CALCULATOR), "-DID=9", "-DWITHOUT_ADD");
        CCompiler.compile("calculator.c", in("unlinked", CALCULATOR), "-DID=9", "-DNEEDS_SIBLING");
        CCompiler.compile("faulty.c", in("crashing", CALCULATOR), "-DON_LOAD=abort()");
        write(in("text", CALCULATOR), "This is no library.\n".repeat(20).getBytes(UTF_8));
        write(in("truncated", CALCULATOR), Arrays.copyOf(Files.readAllBytes(incomplete), 5000));
        return null;
    }

    private Void nvidia() throws Exception {
        Path driver = CudaDriver.compile(in("cuda", ""), "-DQUARANTINE=1000");
        System.setProperty("backplane.cuda.library", driver.toString()); // What the other stand-ins are linked to.
        CudartStandIn.compile(in("cudart", ""), 12);
        CudartStandIn.compile(in("cudart", ""), 13);
        CudnnLibraries.standIn(in("cudnn", ""), "-DQUARANTINE=1000");
        List<String> flags =
                new ArrayList<>(List.of("-O0", "-I" + Checkout.sharedC(), Checkout.sharedC() + "/ranks.c"));
        NcclWheel.headers(folder).forEach(headers -> flags.add("-isystem" + headers));
        flags.addAll(List.of(driver.toString(), "-lm", "-Wl,-rpath," + driver.getParent()));
        CCompiler.compile("nccl/nccl.c", nccl(1), flags.toArray(String[]::new));
        write(nccl(2), Files.readAllBytes(nccl(1)));
        return null;
    }

    private Void ascend() throws Exception {
        String runtime = cann("runtime.c", "libacl_rt.so");
        String hcomm = cann(
                "resources.c", "libhcomm.so", source("cann/communicator.c"), Checkout.sharedC() + "/ranks.c", runtime);
        cann("operators.c", "libhccl.so", hcomm, cann("compat.c", "libhccl_compat.so", runtime), runtime);
        return null;
    }

    private String cann(String source, String library, String... inputs) throws Exception {
        List<String> flags = new ArrayList<>(List.of(inputs));
        flags.addAll(List.of("-O0", "-DRELEASE=902", "-DQUARANTINE=50", "-lm"));
        flags.addAll(List.of("-I" + source("cann"), "-I" + Checkout.sharedC()));
        return CCompiler.compile("cann/" + source, in("cann/lib64", library), flags.toArray(String[]::new))
                .toString();
    }

    private static String source(String name) {
        return Checkout.resources("ascend").resolve(name).toString();
    }

    /** Writes into the file, as {@code cp} does. */
    static Path write(Path file, byte[] content) throws IOException {
        Files.createDirectories(file.getParent());
        return Files.write(file, content);
    }

    /** Renames a copy over the file, as a package manager does. No probe has seen the result. */
    static Path replace(Path file, Path source) throws IOException {
        Path next = write(file.resolveSibling("next"), Files.readAllBytes(source));
        return Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
    }
}
