package org.backplane.worker;

import java.time.Duration;

/** Counts a worker's deaths in a row, and says how long to wait before its next process. */
final class BackOff {
    /** So many deaths in a row are no accident. */
    private static final int REPEATED = 3;

    private static final Duration FIRST_PAUSE = Duration.ofMillis(100);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);

    /** A process that lives this long ends a row of deaths, as one does that answers a call. */
    static final Duration STABLE = Duration.ofMinutes(1);

    private int deaths;

    /** Counts a death, and returns the pause. */
    Duration afterDeath(boolean hadRecovered) {
        deaths = hadRecovered ? 1 : deaths + 1;
        if (!isRepeating()) {
            return Duration.ZERO;
        }
        Duration pause = FIRST_PAUSE.multipliedBy(1L << Math.min(deaths - REPEATED, Integer.SIZE));
        return pause.compareTo(LONGEST_PAUSE) < 0 ? pause : LONGEST_PAUSE;
    }

    boolean isRepeating() {
        return deaths >= REPEATED;
    }

    int deaths() {
        return deaths;
    }
}
