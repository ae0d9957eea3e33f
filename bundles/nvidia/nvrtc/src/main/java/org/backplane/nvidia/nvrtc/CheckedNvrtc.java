package org.backplane.nvidia.nvrtc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntBiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.backplane.api.LibraryVersion;
import org.backplane.api.NativeCallException;
import org.backplane.nvidia.CompileException;
import org.backplane.nvidia.CompiledProgram;
import org.backplane.nvidia.Nvrtc;
import org.backplane.nvidia.Program;
import org.backplane.nvidia.spi.IncludeOptions;
import org.backplane.spi.CallThreads;

/** The contract over the binding: a native program lives for one call, and status codes become exceptions. */
final class CheckedNvrtc implements Nvrtc {
    /** Each level takes up to a few KiB of the compiler's stack. */
    private static final int DEEPEST_NESTING = 50_000;

    private final NvrtcBinding nvrtc;
    private final LibraryVersion version;
    private final Install install;
    private final SystemHeaders headers;
    private final CallThreads threads;
    private final List<Integer> architectures;

    CheckedNvrtc(
            NvrtcBinding nvrtc, LibraryVersion version, Install install, SystemHeaders headers, CallThreads threads) {
        this.headers = headers;
        this.install = install;
        this.nvrtc = nvrtc;
        this.version = version;
        this.threads = threads;
        int[] count = new int[1];
        check("nvrtcGetNumSupportedArchs", nvrtc.nvrtcGetNumSupportedArchs(count));
        int[] supported = new int[count[0]];
        check("nvrtcGetSupportedArchs", nvrtc.nvrtcGetSupportedArchs(supported));
        this.architectures = IntStream.of(supported).sorted().boxed().toList();
    }

    @Override
    public Install install() {
        return install;
    }

    @Override
    public LibraryVersion version() {
        return version;
    }

    @Override
    public List<Integer> architectures() {
        return architectures;
    }

    @Override
    public List<Path> systemIncludePath(Program program) {
        return headers.includePath(program);
    }

    @Override
    public CompiledProgram compile(Program program) {
        checkNesting(program.fileName(), program.source());
        program.headers().forEach(CheckedNvrtc::checkNesting);
        return threads.call(() -> compileWithRepairs(program));
    }

    private CompiledProgram compileWithRepairs(Program program) {
        try {
            return compileOnce(program);
        } catch (CompileException e) {
            return compileWithRepairs(headers.repaired(program, e.log()).orElseThrow(() -> e));
        }
    }

    private CompiledProgram compileOnce(Program program) {
        MemorySegment[] handle = create(program);
        try {
            return compile(program, handle[0]);
        } finally {
            check("nvrtcDestroyProgram", nvrtc.nvrtcDestroyProgram(handle));
        }
    }

    private static void checkNesting(String name, String text) {
        int depth = 0;
        for (int i = 0; i < text.length(); i++) {
            switch (text.charAt(i)) {
                case '(', '[', '{' -> depth++;
                case ')', ']', '}' -> depth = Math.max(0, depth - 1);
                default -> {}
            }
            if (depth > DEEPEST_NESTING) {
                throw new IllegalArgumentException(name + " nests brackets more than " + DEEPEST_NESTING
                        + " deep, which could overflow the compiler's stack: split the expression");
            }
        }
    }

    private MemorySegment[] create(Program program) {
        String[] names = program.headers().keySet().toArray(String[]::new);
        String[] texts = Stream.of(names)
                .map(program.headers()::get)
                .map(CheckedNvrtc::withoutBom)
                .toArray(String[]::new);
        MemorySegment[] handle = new MemorySegment[1];
        check(
                "nvrtcCreateProgram",
                nvrtc.nvrtcCreateProgram(
                        handle, withoutBom(program.source()), program.fileName(), names.length, texts, names));
        return handle;
    }

    private CompiledProgram compile(Program program, MemorySegment handle) {
        Set<String> expressions = new LinkedHashSet<>(program.nameExpressions());
        expressions.forEach(each -> check("nvrtcAddNameExpression", nvrtc.nvrtcAddNameExpression(handle, each)));
        String[] options = Stream.concat(
                        program.architecture().map(name -> "--gpu-architecture=" + name).stream(),
                        program.withOptions(IncludeOptions.adding(systemIncludePath(program))).options().stream())
                .toArray(String[]::new);
        int status = nvrtc.nvrtcCompileProgram(handle, options.length, options);
        String log = new String(
                withoutNul(
                        read("nvrtcGetProgramLog", handle, nvrtc::nvrtcGetProgramLogSize, nvrtc::nvrtcGetProgramLog)),
                UTF_8);
        if (status != NvrtcBinding.NVRTC_SUCCESS) {
            boolean badArchitecture =
                    status == NvrtcBinding.NVRTC_ERROR_INVALID_OPTION && log.contains("gpu-architecture");
            String hint = badArchitecture
                    ? " (NVRTC " + version + " compiles for " + architectures + ")"
                    : headers.advice(log);
            throw new CompileException(status, nvrtc.nvrtcGetErrorString(status) + hint, log);
        }
        Map<String, String> lowered = new HashMap<>();
        expressions.forEach(each -> lowered.put(each, loweredName(handle, each)));
        // The cubin is empty unless a real architecture was asked for, here or in an option.
        byte[] cubin = read("nvrtcGetCUBIN", handle, nvrtc::nvrtcGetCUBINSize, nvrtc::nvrtcGetCUBIN);
        if (cubin.length > 0) {
            return new CompiledProgram(CompiledProgram.Format.CUBIN, cubin, lowered, log, version);
        }
        byte[] ptx = withoutNul(read("nvrtcGetPTX", handle, nvrtc::nvrtcGetPTXSize, nvrtc::nvrtcGetPTX));
        if (ptx.length == 0) {
            throw new IllegalArgumentException("the options " + program.options()
                    + " give neither PTX nor a cubin: remove the one that asks for other output, such as -dlto");
        }
        return new CompiledProgram(CompiledProgram.Format.PTX, ptx, lowered, log, version);
    }

    private String loweredName(MemorySegment handle, String expression) {
        String[] name = new String[1];
        check("nvrtcGetLoweredName", nvrtc.nvrtcGetLoweredName(handle, expression, name));
        return name[0];
    }

    /** Reads an output through its pair of functions, of which the first gives the size. */
    private byte[] read(
            String function,
            MemorySegment handle,
            ToIntBiFunction<MemorySegment, long[]> getSize,
            ToIntBiFunction<MemorySegment, byte[]> get) {
        long[] size = new long[1];
        check(function + "Size", getSize.applyAsInt(handle, size));
        byte[] bytes = new byte[Math.toIntExact(size[0])];
        if (bytes.length > 0) {
            check(function, get.applyAsInt(handle, bytes));
        }
        return bytes;
    }

    /** NVRTC takes a byte order mark for a bad token. */
    private static String withoutBom(String text) {
        return text.startsWith("\uFEFF") ? text.substring(1) : text;
    }

    private static byte[] withoutNul(byte[] text) {
        return Arrays.copyOf(text, Math.max(0, text.length - 1));
    }

    private void check(String function, int status) {
        if (status != NvrtcBinding.NVRTC_SUCCESS) {
            throw new NativeCallException(function, status, nvrtc.nvrtcGetErrorString(status));
        }
    }
}
