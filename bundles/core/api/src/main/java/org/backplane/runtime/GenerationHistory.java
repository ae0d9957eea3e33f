package org.backplane.runtime;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.backplane.api.GenerationStatus;
import org.backplane.api.GenerationStatus.State;
import org.jspecify.annotations.Nullable;

/**
 * The generations of one backend or module, oldest first. It is thread-safe.
 *
 * <p>Of a generation that has ended only plain values are kept, so that its bundle can be collected, and only the
 * latest few.
 */
public final class GenerationHistory<G extends Swap.Generation> {
    private static final int MOST_ENDED = 10;

    private final class Row {
        @Nullable
        G live;

        /** Set while the generation has ended and its code was last seen mapped. */
        @Nullable
        BooleanSupplier stillMapped;

        GenerationStatus status;
        boolean reported;

        Row(G generation, GenerationStatus status) {
            this.live = generation;
            this.status = status;
        }

        void follow(GenerationLifecycle lifecycle) {
            Optional<BooleanSupplier> remains = lifecycle.remains();
            moveTo(lifecycle.state(), lifecycle.pid());
            if (remains.isPresent()) {
                live = null;
                stillMapped = status.state() == State.RESIDENT ? remains.get() : null;
            }
        }

        void moveTo(State state, Optional<Long> pid) {
            if (state != status.state() || !pid.equals(status.pid())) {
                status = new GenerationStatus(status.id(), status.path(), state, pid);
                reported = false;
            }
        }
    }

    private final List<Row> rows = new ArrayList<>();
    private long lastId;

    public GenerationHistory() {}

    /** Returns the number that the next generation gets. */
    public synchronized long nextId() {
        return lastId + 1;
    }

    public synchronized void add(G generation, Optional<Path> path) {
        generation.lifecycle().numbered(++lastId);
        rows.add(new Row(
                generation,
                new GenerationStatus(
                        lastId, path, State.SERVING, generation.lifecycle().pid())));
    }

    public synchronized Optional<Path> latestPath() {
        return rows.isEmpty() ? Optional.empty() : rows.getLast().status.path();
    }

    /** Returns the generations that had not ended at the last {@link #update}. */
    public synchronized List<G> live() {
        return rows.stream().flatMap(row -> Stream.ofNullable(row.live)).toList();
    }

    /** Returns the statuses as of the last {@link #update}. */
    public synchronized List<GenerationStatus> statuses() {
        return rows.stream().map(row -> row.status).toList();
    }

    /** Takes in what has happened to the live generations, and returns each status that is news. */
    public synchronized List<GenerationStatus> update() {
        List<GenerationStatus> news = new ArrayList<>();
        for (Row row : rows) {
            if (row.live != null) {
                row.follow(row.live.lifecycle());
            }
            if (!row.reported) {
                row.reported = true;
                news.add(row.status);
            }
        }
        // Unloaded ones are forgotten first, since a resident one still takes memory.
        rows.removeAll(rows.reversed().stream()
                .filter(row -> row.live == null)
                .sorted(Comparator.comparing(row -> row.stillMapped == null))
                .skip(MOST_ENDED)
                .toList());
        return news;
    }

    /** Looks for the resident generations in the memory map again. That is slow, so call it under no lock. */
    public void recheckResidents() {
        Map<Row, BooleanSupplier> residents = new HashMap<>();
        synchronized (this) {
            for (Row row : rows) {
                if (row.stillMapped != null) {
                    residents.put(row, row.stillMapped);
                }
            }
        }
        residents.values().removeIf(BooleanSupplier::getAsBoolean);
        synchronized (this) {
            for (Row row : residents.keySet()) {
                row.stillMapped = null;
                row.moveTo(State.UNLOADED, Optional.empty());
            }
        }
    }
}
