package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.tests.support.Outcomes.assertFinding;
import static org.backplane.tests.support.Outcomes.findingsOf;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.backplane.api.Finding;
import org.backplane.binding.Binding;
import org.backplane.binding.Upcall;
import org.backplane.spi.BackendContext;
import org.backplane.spi.BackendProvider;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.backplane.testkit.CCompiler;
import org.backplane.tests.Shapes.Point;
import org.backplane.tests.Shapes.Shape;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.Test;

/** Generated bindings against C that the C compiler laid out. */
class BindingTest extends InFramework {
    @Binding
    interface TooDemanding {
        int first();

        int size();

        int second();
    }

    private <T> T bind(Class<T> binding, int major) throws Exception {
        Needs.cCompiler();
        Path library = CCompiler.compile("shapes.c", folder.resolve("libshapes.so"), "-DMAJOR=" + major);
        start("backplane.shapes.library", library.toString());
        CompletableFuture<T> bound = new CompletableFuture<>();
        BackendProvider provider = new BackendProvider() {
            @Override
            public Declaration declare() {
                return Declaration.of("shapes").withLibrary(Library.named("libshapes.so"));
            }

            @Override
            public void open(BackendContext context) {
                bound.complete(context.bind(binding));
            }
        };
        container.context().registerService(BackendProvider.class, provider, null);
        resolver.awaitBackend("shapes");
        return bound.getNow(null);
    }

    private static Shape shape(String name, short... sizes) {
        return new Shape((byte) 1, new Point(2, 3), name, sizes, MemorySegment.ofAddress(0x1234), false);
    }

    @Test
    void passesEveryPrimitive() throws Exception {
        assertThat(bind(Shapes.class, 1).mix((byte) -1, (short) -2, 3, 1L << 40, 0.5f, 0.25, true))
                .isEqualTo(-((1L << 40) + 0.75));
    }

    @Test
    void anOldVersionGetsTheOldNameAndSignature() throws Exception {
        Shapes shapes = bind(Shapes.class, 1);

        assertThat(List.of(shapes.size(), shapes.squareArea(3))).containsExactly(32, 9);
        assertThat(List.of(shapes.hasRectangles(), shapes.hasAbsent())).containsOnly(false);
        assertFinding(
                findingsOf(shapes::exportedEarly),
                Finding.Code.VERSION_MISMATCH,
                "exported_early",
                "libshapes.so",
                "1.0");
        assertFinding(findingsOf(shapes::absent), Finding.Code.MISSING_SYMBOL, "absent", "libshapes.so", "1.0");
        assertThat(resolver.awaitBackend("shapes").symbols())
                .containsEntry("area", true)
                .containsEntry("exported_early", false);
    }

    @Test
    void aNewVersionGetsTheNewOnes() throws Exception {
        Shapes shapes = bind(Shapes.class, 2);

        assertThat(List.of(shapes.size(), shapes.rectangleArea(3, 4), shapes.exportedEarly()))
                .containsExactly(64, 12, 7);
        assertThat(shapes.hasRectangles()).isTrue();
        assertThatThrownBy(() -> shapes.squareArea(3)).hasMessageContaining("older than 2");
    }

    @Test
    void namesAllMissingRequiredFunctionsAtOnce() throws Exception {
        assertThat(bind(TooDemanding.class, 1)).isNull();
        assertFinding(resolver.awaitBackend("shapes").findings(), Finding.Code.MISSING_SYMBOL, "lacks first, second");
    }

    @Test
    void stringsAreUtf8AndNullIsNull() throws Exception {
        Shapes shapes = bind(Shapes.class, 1);

        assertThat(List.of(shapes.length("模型é"), shapes.length(null))).containsExactly(8L, -1L);
        assertThat(shapes.echo("模型 😀")).isEqualTo("模型 😀");
        assertThat(shapes.echo(null)).isNull();
        assertThat(shapes.totalLength(new String[] {"ab", null, "c"}, 3)).isEqualTo(103);
        assertThatThrownBy(() -> shapes.echoNeverNull(null)).hasMessageContaining("@Nullable");
        assertThatThrownBy(() -> shapes.length("a\0b")).hasMessageContaining("NUL character at index 1");
    }

    @Test
    void outParametersComeBackAndAreEmptyAfterAFailure() throws Exception {
        Shapes shapes = bind(Shapes.class, 1);
        int[] number = new int[1];
        String[] text = new String[1];
        MemorySegment[] pointer = new MemorySegment[1];

        assertThat(shapes.outputs(1, number, text, pointer)).isZero();
        assertThat(List.of(number[0], text[0], pointer[0].address())).containsExactly(42, "forty-two", 42L);
        assertThat(shapes.outputs(1, null, text, pointer)).isZero();
        assertThat(shapes.outputs(0, number, text, pointer)).isEqualTo(1);
        assertThat(text[0]).isNull();
    }

    @Test
    void arraysAreCopiedBackOnlyWhenMarkedAndALeafWorksOnTheHeap() throws Exception {
        Shapes shapes = bind(Shapes.class, 1);
        long[] values = {-7, 1, 2, -7};

        shapes.twiceOfACopy(values, 4);
        shapes.twice(values, 2);
        shapes.twiceInPlace(MemorySegment.ofArray(values).asSlice(8), 2);

        assertThat(values).containsExactly(-14, 4, 4, -7);
    }

    @Test
    void structsGoByValueAndByPointer() throws Exception {
        Shapes shapes = bind(Shapes.class, 1);
        Shape shape = shape("café", (short) 4, (short) 5, (short) 6);
        Shape[] two = {shape, shape};
        shapes.growAll(two, 2);

        assertThat(shapes.midpoint(new Point(1, 10), new Point(2, 20))).isEqualTo(new Point(1.5f, 15));
        assertThat(List.of(shapes.grown(shape), two[0], two[1])).allSatisfy(grown -> {
            assertThat(List.of(
                            grown.tag(),
                            grown.origin(),
                            grown.name(),
                            grown.data().address(),
                            grown.last()))
                    .containsExactly((byte) 2, new Point(2, 4), "café", 0x1234L, true);
            assertThat(grown.sizes()).containsExactly(4, 5, 12);
        });
        assertThat(shapes.originOf(shape)).isEqualTo(new Point(2, 3));
        assertThat(shapes.originOf(null)).isNull();
    }

    @Test
    void aFieldThatDoesNotFitIsRefused() throws Exception {
        Shapes shapes = bind(Shapes.class, 1);

        assertThatThrownBy(() -> shapes.grown(shape("cafés", new short[3])))
                .hasMessageContaining("Shape.name has room for 5 bytes");
        assertThatThrownBy(() -> shapes.grown(shape("a", new short[4])))
                .hasMessageContaining("Shape.sizes must have 3 elements");
    }

    @Test
    void aCallbackGetsItsArgumentsAndItsExceptionReachesTheCaller() throws Exception {
        Shapes shapes = bind(Shapes.class, 1);
        List<String> seen = new ArrayList<>();

        assertThat(shapes.visit((index, label, where) -> (int) (10 * where.x() + 2 * where.y()) + label.length(), 2))
                .isEqualTo(20);
        assertThatThrownBy(() -> shapes.visit(
                        (index, label, _) -> {
                            seen.add(label + index);
                            throw new StackOverflowError("from Java");
                        },
                        3))
                .hasMessage("from Java");
        assertThat(seen).containsExactly("item0");
    }

    @Test
    void aCallbackThatReturnsNoAddressCrashesNothing() throws Exception {
        Shapes shapes = bind(Shapes.class, 1);

        assertThat(List.of(shapes.addressFrom(() -> MemorySegment.ofAddress(7)), shapes.addressFrom(() -> null)))
                .containsExactly(7L, 0L);
        assertThatThrownBy(() -> shapes.addressFrom(() -> MemorySegment.ofArray(new byte[1])))
                .hasMessageContaining("heap segment");
    }

    @Test
    void aKeptCallbackIsSafeToCallAfterItThrowsClosesOrLosesItsBackend() throws Exception {
        Shapes shapes = bind(Shapes.class, 1);
        Upcall<Shapes.Visitor> listener = shapes.upcall((index, label, _) -> index + label.length());
        shapes.setListener(listener);
        assertThat(shapes.fireOnNewThread()).isEqualTo(10);
        listener.close();
        assertThat(shapes.fireOnNewThread()).isEqualTo(-1);

        shapes.setListener(shapes.upcall((_, label, _) -> Integer.parseInt(label)));
        listener.unsafeFree();
        assertThat(shapes.fireOnNewThread()).isEqualTo(-1);

        shapes.setListener(shapes.upcall((index, _, _) -> index));
        resolver.disable("shapes");
        // The library is resident, and so may still call.
        assertThat(shapes.fireOnNewThread()).isEqualTo(-1);
    }
}
