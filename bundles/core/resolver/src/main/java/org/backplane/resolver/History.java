package org.backplane.resolver;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.backplane.api.GenerationStatus;
import org.backplane.api.GenerationStatus.State;
import org.jspecify.annotations.Nullable;

/** A backend's generations. Of one that has ended only plain values are kept, and only the latest few. */
final class History {
    private static final int MOST_ENDED = 10;

    private static final class Row {
        @Nullable
        Generation live;

        Resources.@Nullable Remains resident;
        GenerationStatus status;
        boolean reported;

        Row(Generation generation) {
            live = generation;
            status = new GenerationStatus(generation.id(), generation.path(), State.SERVING);
        }

        void moveTo(State state) {
            if (state != status.state()) {
                status = new GenerationStatus(status.id(), status.path(), state);
                reported = false;
            }
        }
    }

    private final List<Row> rows = new ArrayList<>();
    private long lastId;

    synchronized long nextId() {
        return lastId + 1;
    }

    synchronized void add(Generation generation) {
        lastId = generation.id();
        rows.add(new Row(generation));
    }

    synchronized Optional<Path> latestPath() {
        return rows.isEmpty() ? Optional.empty() : rows.getLast().status.path();
    }

    synchronized List<Generation> live() {
        return rows.stream().flatMap(row -> Stream.ofNullable(row.live)).toList();
    }

    synchronized List<GenerationStatus> statuses() {
        return rows.stream().map(row -> row.status).toList();
    }

    /** Takes in what has happened to the live generations, and returns each status that is news. */
    synchronized List<GenerationStatus> changes() {
        List<GenerationStatus> news = new ArrayList<>();
        for (Row row : rows) {
            if (row.live != null) {
                follow(row, row.live);
            }
            if (!row.reported) {
                row.reported = true;
                news.add(row.status);
            }
        }
        // Unloaded ones are forgotten first, since a resident one still takes memory.
        rows.removeAll(rows.reversed().stream()
                .filter(row -> row.live == null)
                .sorted(Comparator.comparing(row -> row.resident == null))
                .skip(MOST_ENDED)
                .toList());
        return news;
    }

    private static void follow(Row row, Generation generation) {
        Resources.End end = generation.end().orElse(null);
        if (end == null) {
            row.moveTo(generation.state());
            return;
        }
        row.live = null;
        row.resident = end.mapped() ? end.remains() : null;
        row.moveTo(end.mapped() ? State.RESIDENT : State.UNLOADED);
    }

    /** Looks for the resident ones in the memory map again. That is slow, so it is done under no lock. */
    void recheck() {
        Map<Row, Resources.Remains> residents = new HashMap<>();
        synchronized (this) {
            for (Row row : rows) {
                if (row.resident != null) {
                    residents.put(row, row.resident);
                }
            }
        }
        residents.values().removeIf(Resources.Remains::isMapped);
        synchronized (this) {
            for (Row row : residents.keySet()) {
                row.resident = null;
                row.moveTo(State.UNLOADED);
            }
        }
    }
}
