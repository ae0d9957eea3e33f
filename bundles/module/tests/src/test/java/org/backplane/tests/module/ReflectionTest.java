package org.backplane.tests.module;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.backplane.module.ClassInfo;
import org.backplane.module.DataType;
import org.backplane.module.KernelClass;
import org.backplane.module.KernelException;
import org.backplane.module.KernelObject;
import org.backplane.module.ModuleStatus;
import org.backplane.module.Signature;
import org.backplane.module.Tensor;
import org.backplane.testkit.Load;
import org.backplane.tests.support.Launch;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Classes in TVM-FFI's type table: those of the real xgrammar, and of the runtime's own test library. */
class ReflectionTest extends InModules {
    private static final String XGRAMMAR = "xgrammar.tvm_ffi_binding.";
    private static final String PATTERN = "[0-9]+\\.[0-9]";
    /** More than one word of a mask holds. The first is the stop token. */
    private static final List<String> VOCABULARY = Stream.concat(
                    Stream.of("</s>", "a", "1", ".", ".5", " ", "7.", "x.5"),
                    IntStream.range(0, 40).mapToObj(i -> i % 3 == 0 ? "b" + i : "1" + i))
            .toList();

    private static Path xgrammar;

    @BeforeAll
    static void load() throws Exception {
        start(Map.of("backplane.library.path", wheel().toString()));
        // At once, while the runtime is still being probed: the library needs that, and has no run path to it.
        xgrammar = Needs.wheel("xgrammar").resolve("xgrammar/libxgrammar_bindings.so");
        modules.load("xgrammar", xgrammar);
        modules.load("testing", wheel().resolve("tvm_ffi/lib/libtvm_ffi_testing.so"));
    }

    private static KernelClass type(String name) {
        return modules.findClass(name).orElseThrow();
    }

    private static KernelObject matcher(List<String> vocabulary, String pattern) {
        KernelClass tokenizers =
                modules.findClass("xgrammar.tvm_ffi_binding.TokenizerInfo").orElseThrow();
        KernelClass compilers =
                modules.findClass("xgrammar.tvm_ffi_binding.GrammarCompiler").orElseThrow();
        KernelClass matchers =
                modules.findClass("xgrammar.tvm_ffi_binding.GrammarMatcher").orElseThrow();
        try (KernelObject tokenizer = tokenizers.newInstance(vocabulary, 0, null, List.of(0), false);
                KernelObject compiler = compilers.newInstance(tokenizer, 1, false, -1, false);
                KernelObject grammar = (KernelObject) compiler.call("compile_regex", pattern)) {
            return matchers.newInstance(grammar, null, false, -1, null);
        }
    }

    private static int[] mask(KernelObject matcher) {
        Tensor mask = Tensor.allocate(DataType.INT32, 1, Math.ceilDiv(VOCABULARY.size(), 32));
        matcher.call("fill_next_token_bitmask", mask, 0, false);
        return mask.toInts();
    }

    @Test
    void xgrammarFillsTheTokenMasksThatItGivesPython() throws Exception {
        Object[] arguments = Stream.concat(Stream.of(xgrammar, PATTERN, 2), VOCABULARY.stream())
                .toArray();
        int[][] expected = new ObjectMapper().readValue(python("token_mask.py", arguments), int[][].class);

        try (KernelObject matcher = matcher(VOCABULARY, PATTERN)) {
            assertThat(mask(matcher)).containsExactly(expected[0]);
            assertThat(matcher.call("accept_token", 2, false)).isEqualTo(true);
            assertThat(mask(matcher)).containsExactly(expected[1]).isNotEqualTo(expected[0]);
            assertThat(matcher.call("accept_token", 1, false)).isEqualTo(false);
        }
    }

    @Test
    void threadsMayShareAnObjectThatIsNotThreadSafe() throws Exception {
        try (KernelObject matcher = matcher(VOCABULARY, "[0-9]+");
                Load load = new Load(2, () -> {
                    matcher.call("accept_token", 2, false);
                    assertThat(mask(matcher)[0] & 0b110).isEqualTo(0b100);
                    matcher.call("reset");
                })) {
            load.awaitCalls(2000);
        }
    }

    @Test
    void staticMethodsMakeObjectsAndErrorsSayWhatThereIs() {
        KernelClass grammars = type(XGRAMMAR + "Grammar");
        KernelObject grammar = (KernelObject) grammars.callStatic("from_ebnf", "root ::= \"yes\"", "root");

        assertThat(grammar.kernelClass()).isSameAs(grammars);
        assertThat((String) grammar.call("to_string")).contains("yes");
        assertThatThrownBy(() -> grammars.callStatic("from_ebnf", "root ::= (", "root"))
                .isInstanceOf(KernelException.class);
        assertThatThrownBy(() -> grammar.call("to_string", 1)).isInstanceOf(KernelException.class);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> grammar.call("to_strng"))
                .withMessageContaining("to_string");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> grammar.get("size"))
                .withMessageContaining("no field");
        assertThatIllegalArgumentException().isThrownBy(grammars::newInstance).withMessageContaining("from_regex");
        grammar.close();
        assertThatIllegalStateException().isThrownBy(() -> grammar.call("to_string"));
        assertThat(Stream.of("no.Such", "", "int", "a\0b").map(modules::findClass))
                .allMatch(Optional::isEmpty);
    }

    @Test
    void fieldsAreReadAlsoThoseOfAParentAndOfAGeneratedConstructor() {
        KernelObject pair = type("testing.TestIntPair").newInstance(3, 4);
        try (pair;
                KernelObject derived = type("testing.TestCxxClassDerived").newInstance(1, 2, 3.5, 4.5)) {
            assertThat(List.of(pair.get("a"), pair.get("b"), pair.call("sum"))).containsExactly(3L, 4L, 7L);
            assertThat(Stream.of("v_i64", "v_i32", "v_f64", "v_f32").map(derived::get))
                    .containsExactly(1L, 2L, 3.5, 4.5);
            assertThat(derived.kernelClass().info().parent()).contains("testing.TestCxxClassBase");
            assertThat(pair.kernelClass().info().fields().getFirst())
                    .isEqualTo(
                            new ClassInfo.Field("a", new Signature.Type("int", List.of()), Optional.of("Field `a`")));
        }
        assertThatIllegalStateException().isThrownBy(() -> pair.get("a"));
    }

    @Test
    void aModuleListsItsOwnClassesAlsoWhenItIsLoadedAgain() throws Exception {
        for (ModuleStatus status : List.of(modules.status("xgrammar"), modules.load("again", xgrammar))) {
            assertThat(status.classes())
                    .extracting(ClassInfo::name)
                    .contains(XGRAMMAR + "Grammar", XGRAMMAR + "GrammarMatcher")
                    .allMatch(name -> name.startsWith(XGRAMMAR));
        }

        Launch.Outcome shown = new Launch(folder.resolve("shell"))
                .run("-Dbackplane.library.path=" + wheel(), "-c", "module:load x " + xgrammar);

        assertThat(shown.out())
                .contains("class " + XGRAMMAR + "GrammarCompiler")
                .containsPattern("method +compile_regex +\\(.*GrammarCompiler, ffi.String\\) -> ffi.Object");
    }
}
