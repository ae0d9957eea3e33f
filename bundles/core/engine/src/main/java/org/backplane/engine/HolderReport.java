package org.backplane.engine;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.backplane.api.GenerationStatus;
import org.backplane.api.Holder;
import org.backplane.engine.generation.BackendGeneration;
import org.backplane.engine.state.Backend;
import org.backplane.engine.state.BackendRegistry;
import org.backplane.runtime.Handle;

/** Finds what keeps a backend's old generations from ending. It takes stack traces, so it runs under no lock. */
final class HolderReport {
    private HolderReport() {}

    static List<Holder> of(Backend backend, BackendRegistry registry) {
        List<BackendGeneration> all = registry.read(() ->
                registry.all().flatMap(each -> each.history().live().stream()).toList());
        return backend.history().live().stream()
                .filter(generation -> generation.state() != GenerationStatus.State.SERVING)
                .flatMap(generation -> Stream.of(objects(generation), calls(generation), dependents(generation, all))
                        .flatMap(List::stream))
                .toList();
    }

    private static List<Holder> objects(BackendGeneration generation) {
        Map<Handle.Child, Long> counts =
                generation.liveObjects().stream().collect(groupingBy(child -> child, LinkedHashMap::new, counting()));
        List<Holder> holders = new ArrayList<>();
        counts.forEach((child, count) -> holders.add(new Holder(
                generation.id(), child.maker(), count + " " + child.kind() + (count == 1 ? " object" : " objects"))));
        return holders;
    }

    private static List<Holder> calls(BackendGeneration generation) {
        Set<Long> inside = new HashSet<>(generation.threadsInside());
        List<Holder> holders = new ArrayList<>();
        if (!inside.isEmpty()) {
            Thread.getAllStackTraces().forEach((thread, stack) -> {
                if (inside.remove(thread.threadId())) {
                    holders.add(new Holder(
                            generation.id(),
                            generation.callers().of(stack),
                            "a call on the thread " + thread.getName()));
                }
            });
        }
        // The JDK lists no virtual threads.
        if (!inside.isEmpty()) {
            String what =
                    inside.size() == 1 ? "a call on a virtual thread" : inside.size() + " calls on virtual threads";
            holders.add(new Holder(generation.id(), Optional.empty(), what));
        }
        return holders;
    }

    private static List<Holder> dependents(BackendGeneration generation, List<BackendGeneration> all) {
        return all.stream()
                .filter(other -> other.isBuiltOn(generation))
                .map(other -> new Holder(
                        generation.id(),
                        Optional.of(other.origins().getLast().bundle().name()),
                        "generation " + other.id() + " of " + other.info().name()))
                .toList();
    }
}
