package org.backplane.engine.monitor;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import jdk.jfr.AnnotationElement;
import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.EventFactory;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.ValueDescriptor;

/**
 * A type of Flight Recorder event. The names and fields are an interface that recordings and dashboards rely on.
 *
 * <p>They are not subclasses of {@link Event}: the recorder rewrites those to use its internal classes, which a
 * bundle's class loader does not see.
 */
final class FlightEvent {
    private static final Set<String> NUMBERS = Set.of("generation", "pid");

    static final FlightEvent LOAD = new FlightEvent("Load", "Backend Load", "backend", "generation", "outcome");
    static final FlightEvent PROBE = new FlightEvent("Probe", "Library Probe", "backend", "library", "outcome");
    static final FlightEvent DRAIN = new FlightEvent("Drain", "Generation Drain", "backend", "generation", "outcome");
    static final FlightEvent SWAP = new FlightEvent("Swap", "Library Swap", "backend", "generation", "from", "to");
    static final FlightEvent FAIL_OVER = new FlightEvent("FailOver", "Fail-over", "contract", "from", "to");
    static final FlightEvent WORKER = new FlightEvent("Worker", "Worker Process", "name", "pid", "outcome");

    private final EventFactory factory;

    private FlightEvent(String name, String label, String... fields) {
        factory = EventFactory.create(
                List.of(
                        new AnnotationElement(Name.class, "org.backplane." + name),
                        new AnnotationElement(Label.class, label),
                        new AnnotationElement(Category.class, new String[] {"Backplane"}),
                        new AnnotationElement(StackTrace.class, false)),
                Stream.of(fields)
                        .map(field -> new ValueDescriptor(NUMBERS.contains(field) ? long.class : String.class, field))
                        .toList());
    }

    void commit(Object... values) {
        filled(values).commit();
    }

    /** Starts an event that takes time. Its last field is the outcome. */
    Trace.Span begin(Object... values) {
        Event event = filled(values);
        event.begin();
        return outcome -> {
            event.set(values.length, outcome);
            event.commit();
        };
    }

    private Event filled(Object... values) {
        Event event = factory.newEvent();
        for (int field = 0; field < values.length; field++) {
            event.set(field, values[field]);
        }
        return event;
    }
}
