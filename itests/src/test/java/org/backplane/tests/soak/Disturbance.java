package org.backplane.tests.soak;

/** What may excuse a failure while it lasts. A swap, a bad library, an overwritten file and a setting excuse none. */
enum Disturbance {
    /** A backend's bundle is updated, refreshed, or stopped and started. */
    DEPARTURE,
    /** A backend is gone and no successor is on its way: it is disabled, or its successor could not load. */
    ABSENCE,
    BAD_DEPLOYMENT,
    CRASHED_WORKER,
    FULL_DISK,
    KILLED_PROBE,
    KILLED_PEER
}
