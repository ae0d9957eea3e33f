package org.backplane.codegen;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Compiles sources as another project would: javac, the API and the processor, with every warning an error. */
class ProcessorTest {
    private static final String IMPORTS = "package sample; import java.lang.foreign.*; import java.util.*;"
            + " import org.backplane.api.*; import org.backplane.binding.*; import org.jspecify.annotations.*;\n";
    private static final String VERSIONED =
            "@VersionSource default LibraryVersion v() { return LibraryVersion.of(1, 0); }\n";

    @TempDir
    Path folder;

    private List<Diagnostic<? extends JavaFileObject>> compile(String source) throws IOException {
        Path file = Files.writeString(folder.resolve("Sample.java"), IMPORTS + source);
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null)) {
            List<String> options =
                    List.of("--release", "22", "-Xlint:all,-processing", "-Werror", "-d", folder.toString());
            JavaCompiler.CompilationTask task =
                    compiler.getTask(null, files, diagnostics, options, null, files.getJavaFileObjects(file));
            task.setProcessors(List.of(new BackplaneProcessor()));
            task.call();
        }
        return diagnostics.getDiagnostics();
    }

    static Stream<String[]> mistakes() {
        return Stream.of(
                new String[] {"int f(List<String> x);", "has no C type"},
                new String[] {"int f(Integer x);", "has no C type"},
                new String[] {"int f(int[][] x);", "has no C type"},
                new String[] {"int[] f();", "has no C type"},
                new String[] {"char f();", "two bytes in Java"},
                new String[] {"int f(@Out int x);", "use int[]"},
                new String[] {"int f(@Out @InOut int[] x);", "one of @Out and @InOut"},
                new String[] {"int printf(String format, int... values);", "variadic"},
                new String[] {"<T> int f();", "type parameters"},
                new String[] {"int f(Point p);", "@ByValue and @ByPointer"},
                new String[] {"Point f();", "@ByValue and @ByPointer"},
                new String[] {"int f(@ByValue long x);", "belong on a @Struct"},
                new String[] {"int f(@ByValue @Nullable Point p);", "cannot be @Nullable"},
                new String[] {"@Leaf int f(Visitor v);", "must not call back"},
                new String[] {"@Leaf int f(Upcall<Visitor> v);", "must not call back"},
                new String[] {"@Symbol(\"no spaces\") int f();", "not a C symbol"},
                new String[] {"@Symbol(since = \"twelve\") int f();", "not a version"},
                new String[] {"@Symbol(since = \"13\", before = \"12\") int f();", "must be lower"},
                new String[] {"@Symbol(before = \"13\") @Symbol(value = \"g\", since = \"12\") int f();", "overlap"},
                new String[] {"@Symbol(since = \"12\") int f();", "needs a @VersionSource"},
                new String[] {"@VersionSource LibraryVersion v();", "default method"},
                new String[] {"@Leaf default int f() { return 0; }", "abstract method"},
                new String[] {"@Supports(\"requried\") boolean has();", "did you mean required?"},
                new String[] {"@Supports(\"required\") boolean has();", "always there"},
                new String[] {"@Supports(\"required\") int has();", "returns boolean"},
                new String[] {"Upcall<Visitor> make(Runnable r);", "takes one T"});
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMistakeInABindingIsAnErrorOnItsLine(String method, String message) throws IOException {
        assertOneError(
                "@Binding interface Sample {\n"
                        + "@Struct record Point(int x, int y) {} @Callback interface Visitor { void visit(); } int required();\n"
                        + method + "\n}",
                4,
                message);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "@Struct record T(int a,\\n String name) {} | @ByValue | needs a positive @Length",
                "@Struct record T(int a,\\n @Length(2) int b) {} | @ByValue | belongs on an array",
                "@Struct record T(int a,\\n T next) {} | @ByValue | cannot contain itself",
                "\\n@Struct class T {} | @ByValue | belongs on a record",
                "\\n@Callback interface T { void a(); void b(); } | | one abstract method",
                "@Callback interface T {\\n String name(); } | | nothing could free"
            })
    void aMistakeInATypeThatItUsesIsAnErrorThere(String type, String how, String message) throws IOException {
        String use = "int f(" + requireNonNullElse(how, "") + " T t);";
        assertOneError("@Binding interface Sample { " + use + "\n" + type.replace("\\n", "\n") + "}", 4, message);
    }

    @ParameterizedTest
    @CsvSource({
        "@Binding class Sample {}, belongs on an interface",
        "@Contract interface Sample {}, must be public",
        "@Contract public interface Sample<T> {}, type parameters",
        "@Contract public interface Sample extends AutoCloseable {}, hand out a @LiveObject",
        "@LiveObject interface Sample {}, must extend AutoCloseable"
    })
    void aMisplacedAnnotationIsAnError(String source, String message) throws IOException {
        assertOneError(source, 2, message);
    }

    @Test
    void oneCompilationReportsEveryMistake() throws IOException {
        assertThat(compile("@Binding interface Sample {\nchar f();\nint g();\nObject h();\n}"))
                .extracting(Diagnostic::getLineNumber)
                .containsExactly(3L, 5L);
    }

    @Test
    void writesCleanCodeForUnusualButLegalInterfaces() throws IOException {
        assertThat(compile("""
                @Contract public interface Sample extends java.util.function.Function<String, List<? extends Number>> {
                    <T extends Number & Comparable<T>> T pick(T route, int... ticket) throws java.io.IOException;
                    @Nullable String[] names(String @Nullable [] org, @Nullable Object... java);
                    default void overridable(int[]... grid) {}
                    static void helper() {}
                    @Override String toString();
                    @Deprecated void old();
                    @LiveObject interface Handle extends java.io.Closeable { void close(int code); }
                    @Binding interface Arena {
                        @Struct record Gate(boolean on, @Length(3) String name, MemorySegment next) {}
                        @Callback interface Route { @Nullable MemorySegment find(@Nullable String key, @ByPointer Gate gate); }
                        %s
                        int f(int arena);
                        @Symbol(value = "f2", since = "2") int f(long result, @Nullable Route route);
                        @ByPointer @Nullable Gate g(@ByPointer @Nullable Gate i, @InOut boolean @Nullable [] failure, @Out Gate[] out);
                        @Leaf void h(float @Nullable [] values, @Nullable MemorySegment where, @Nullable String text);
                    }
                }
                """.formatted(VERSIONED))).isEmpty();
        assertThat(folder.resolve("sample"))
                .isDirectoryContaining("glob:**/Sample_Forwarder.class")
                .isDirectoryContaining("glob:**/Sample_Handle_Handle.class")
                .isDirectoryContaining("glob:**/Sample_Arena_Binding.class");
    }

    @Test
    void bindsAnApiOfSeveralHundredFunctions() throws IOException {
        String functions = IntStream.range(0, 600)
                .mapToObj(i -> "int f" + i + "(long a, MemorySegment b);")
                .collect(joining("\n"));

        assertThat(compile("@Binding interface Sample {" + functions + "}")).isEmpty();
    }

    private void assertOneError(String source, long line, String message) throws IOException {
        assertThat(compile(source)).singleElement().satisfies(error -> {
            assertThat(error.getKind()).isEqualTo(Diagnostic.Kind.ERROR);
            assertThat(error.getMessage(Locale.ROOT)).contains(message);
            assertThat(error.getLineNumber()).isEqualTo(line);
        });
    }
}
