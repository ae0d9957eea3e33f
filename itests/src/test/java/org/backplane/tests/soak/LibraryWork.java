package org.backplane.tests.soak;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.backplane.tests.soak.Installation.CALC;
import static org.backplane.tests.soak.Installation.CARRIED;
import static org.backplane.tests.soak.Installation.DEPLOYED;
import static org.backplane.tests.soak.Installation.LINKED;
import static org.backplane.tests.soak.Installation.PLAIN;
import static org.backplane.tests.soak.Workload.linger;

import java.lang.reflect.InvocationTargetException;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.backplane.fixture.Calculator;
import org.backplane.fixture.Counter;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.Modules;
import org.backplane.module.PackedFunction;
import org.backplane.module.Tensor;
import org.backplane.nvidia.CompiledProgram;
import org.backplane.nvidia.Nvrtc;
import org.backplane.nvidia.Program;

/** The workloads that need no device: the fixtures, zlib, NVRTC and kernel modules. */
record LibraryWork(Installation installation) {
    private static final String CHECKSUM = "org.backplane.example.checksum.Checksum";

    /** What a caller binds of a kernel module. */
    public interface Kernels {
        long version();

        void addVersion(Tensor x, Tensor y);
    }

    List<Workload> workloads() {
        Calculator calc = installation.on(CALC, Calculator.class);
        Calculator carried = installation.on(CARRIED, Calculator.class);
        List<Excuse> ofNamedModules =
                Excuse.all(Excuse.ofObjects("modules"), Excuse.ofName("modules", "there is no module"));
        return List.of(
                // These two have a second backend, so only the absence of both could excuse a failure.
                new Workload(
                                "Calculator",
                                Excuse.ofCalls(BundleChanges.both(CALC, CARRIED)),
                                random -> add(installation.service(Calculator.class), random))
                        .resting(10),
                new Workload("Checksum", Excuse.ofCalls(BundleChanges.both("zlib", "java-checksum")), this::checksum)
                        .wokenBy("zlib")
                        .resting(100),
                new Workload("Calculator on calc", Excuse.ofCalls(CALC), random -> callBack(calc, random)),
                new Workload("Calculator on carried", Excuse.ofCalls(CARRIED), random -> callBack(carried, random)),
                new Workload("Calculator's live objects", Excuse.ofObjects(CALC), random -> count(calc, random)),
                new Workload("Nvrtc", Excuse.ofCalls("nvrtc"), this::compile),
                new Workload("Modules, plain", ofNamedModules, random -> callKernels(PLAIN, random)).wokenBy(PLAIN),
                new Workload(
                                "Modules, from a bundle",
                                Excuse.ofObjects("modules"),
                                random -> callKernels(DEPLOYED, random))
                        .wokenBy(DEPLOYED),
                new Workload(
                                "Modules, on the runtime",
                                Excuse.all(ofNamedModules, Excuse.ofCalls("tvm-ffi")),
                                this::callLinked)
                        .wokenBy(LINKED));
    }

    private static void add(Calculator calculator, Random random) {
        int value = random.nextInt(1_000_000);
        for (int i = 0; i < 100; i++) {
            int sum = calculator.add(value, i);
            if (sum != value + i) {
                throw new AssertionError(value + " + " + i + " gave " + sum);
            }
        }
    }

    /** The callback calls again, while the library's frame is on the stack. */
    private static void callBack(Calculator calculator, Random random) {
        int value = random.nextInt(1_000_000);
        linger(random, 10);
        int result = calculator.applyAndAddId(
                x -> {
                    linger(random, 8);
                    return calculator.add(x, x);
                },
                value);
        assertThat(result - 2 * value).isBetween(1, Libraries.VERSIONS);
    }

    private static void count(Calculator calculator, Random random) {
        try (Counter parent = calculator.newCounter("parent")) {
            int library = parent.libraryId();
            linger(random, 20);
            try (Counter child = parent.newChild("child")) {
                child.run(() -> linger(random, 2));
                assertThat(child.libraryId()).as("the library of a live object").isEqualTo(library);
            }
        }
    }

    private void checksum(Random random) throws Exception {
        Object service = installation.service(CHECKSUM);
        Class<?> contract = Stream.of(service.getClass().getInterfaces())
                .filter(type -> type.getName().equals(CHECKSUM))
                .findFirst()
                .orElseThrow();
        byte[] data = Workload.bytes(random, random.nextInt(4096));
        CRC32 expected = new CRC32();
        expected.update(data);
        try {
            assertThat(contract.getMethod("crc32", byte[].class).invoke(service, (Object) data))
                    .isEqualTo(expected.getValue());
        } catch (InvocationTargetException e) {
            throw e.getCause() instanceof Exception cause ? cause : e;
        }
    }

    private void compile(Random random) throws InterruptedException {
        int constant = random.nextInt(1_000_000, 2_000_000);
        assertStores(installation.service(Nvrtc.class).compile(storing(constant)), constant);
    }

    static Program storing(int constant) {
        return Program.of("__global__ void store(int* x) { *x = " + constant + "; }");
    }

    static void assertStores(CompiledProgram program, int constant) {
        assertThat(program.code()).asString(UTF_8).contains(".entry", Integer.toString(constant));
    }

    private void callKernels(String name, Random random) throws InterruptedException {
        float value = random.nextInt(1000);
        try (KernelModule module = installation.service(Modules.class).module(name);
                Tensor x = Tensor.copyOf(new float[] {value, -value}, 2);
                Tensor y = Tensor.copyOf(new float[2], 2)) {
            Kernels following = module.bind(Kernels.class);
            for (int i = 0; i < 5; i++) {
                following.addVersion(x, y);
                float version = y.toFloats()[0] - value;
                assertThat(version).isBetween(1f, (float) Libraries.VERSIONS);
                assertThat(y.toFloats()[1]).isEqualTo(version - value);
                linger(random, 6);
            }
            try (KernelModule pinned = module.pin();
                    KernelFunction version = pinned.function("version");
                    KernelFunction apply = module.function("apply")) {
                Object before = version.call();
                PackedFunction callback = _ -> {
                    linger(random, 2);
                    return version.call();
                };
                assertThat(apply.call(callback))
                        .as("the version of a pinned module")
                        .isEqualTo(before);
            }
        }
    }

    private void callLinked(Random random) throws InterruptedException {
        Modules modules = installation.service(Modules.class);
        assertThat(versionOf(modules, LINKED)).isBetween(1, Libraries.VERSIONS);
        List<Long> values = List.of(random.nextLong(), random.nextLong());
        try (KernelFunction array = modules.findGlobal("ffi.Array").orElseThrow()) {
            linger(random, 20);
            assertThat(array.call(values.toArray())).isEqualTo(values);
        }
    }

    static int versionOf(Modules modules, String name) {
        try (KernelModule module = modules.module(name);
                KernelFunction version = module.function("version")) {
            return ((Long) version.call()).intValue();
        }
    }
}
