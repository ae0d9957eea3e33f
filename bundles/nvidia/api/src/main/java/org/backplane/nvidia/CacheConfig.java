package org.backplane.nvidia;

/** How a kernel would like on-chip memory to be split between the L1 cache and shared memory. */
public enum CacheConfig {
    PREFER_NONE,
    PREFER_SHARED,
    PREFER_L1,
    PREFER_EQUAL
}
