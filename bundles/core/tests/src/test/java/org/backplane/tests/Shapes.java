package org.backplane.tests;

import java.lang.foreign.MemorySegment;
import org.backplane.api.LibraryVersion;
import org.backplane.binding.Binding;
import org.backplane.binding.ByPointer;
import org.backplane.binding.ByValue;
import org.backplane.binding.Callback;
import org.backplane.binding.InOut;
import org.backplane.binding.Leaf;
import org.backplane.binding.Length;
import org.backplane.binding.OptionalFunction;
import org.backplane.binding.Out;
import org.backplane.binding.Struct;
import org.backplane.binding.Supports;
import org.backplane.binding.Symbol;
import org.backplane.binding.Upcall;
import org.backplane.binding.VersionSource;
import org.jspecify.annotations.Nullable;

/** The binding of {@code shapes.c}. */
@Binding
interface Shapes {
    @Struct
    record Point(float x, double y) {}

    @Struct
    @SuppressWarnings("ArrayRecordComponent")
    record Shape(
            byte tag,
            Point origin,
            @Length(6) String name,
            @Length(3) short[] sizes,
            MemorySegment data,
            boolean last) {}

    @Callback(onFailure = -1)
    interface Visitor {
        int visit(int index, String label, @ByValue Point where);
    }

    @Callback
    interface Source {
        MemorySegment get();
    }

    @Symbol("major_version")
    int majorVersion();

    @VersionSource
    default LibraryVersion version() {
        return LibraryVersion.of(majorVersion(), 0);
    }

    double mix(byte a, short b, int c, long d, float e, double f, boolean negate);

    @Symbol(before = "2")
    @Symbol(value = "size_v2", since = "2")
    int size();

    @Symbol(value = "area", before = "2")
    int squareArea(int side);

    @Symbol(value = "area", since = "2")
    int rectangleArea(int width, int height);

    @Supports("rectangleArea")
    boolean hasRectangles();

    @Symbol(value = "exported_early", since = "2")
    int exportedEarly();

    @OptionalFunction
    int absent();

    @Supports("absent")
    boolean hasAbsent();

    long length(@Nullable String text);

    @Nullable
    String echo(@Nullable String text);

    @Symbol("echo")
    String echoNeverNull(@Nullable String text);

    @Symbol("total_length")
    long totalLength(String[] texts, int count);

    int outputs(int ok, @Out int @Nullable [] number, @Out String[] text, @Out MemorySegment[] pointer);

    void twice(@InOut long[] values, int count);

    @Symbol("twice")
    void twiceOfACopy(long[] values, int count);

    @Leaf
    @Symbol("twice")
    void twiceInPlace(MemorySegment values, int count);

    @ByValue
    Point midpoint(@ByValue Point a, @ByValue Point b);

    @ByValue
    Shape grown(@ByValue Shape shape);

    @Symbol("grow_all")
    void growAll(@InOut Shape[] shapes, int count);

    @Symbol("origin_of")
    @ByPointer
    @Nullable
    Point originOf(@ByPointer @Nullable Shape shape);

    int visit(Visitor visitor, int count);

    @Symbol("address_from")
    long addressFrom(Source source);

    Upcall<Visitor> upcall(Visitor visitor);

    @Symbol("set_listener")
    void setListener(Upcall<Visitor> listener);

    @Symbol("fire_on_new_thread")
    int fireOnNewThread();
}
