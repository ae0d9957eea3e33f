package org.backplane.nvidia.dnn;

/**
 * A version as {@code cudnnGetVersion} numbers it: 8907 is 8.9.7, and from release 9 on 91900 is 9.19.0. Numbers of both
 * schemes are in the order of their versions.
 */
public record CudnnVersion(long number) implements Comparable<CudnnVersion> {
    private static final int FIRST_WIDE_MAJOR = 9;

    public CudnnVersion {
        if (number < 0) {
            throw new IllegalArgumentException(number + " is not a cuDNN version such as 91900");
        }
    }

    public static CudnnVersion of(int major, int minor, int patch) {
        int minors = major < FIRST_WIDE_MAJOR ? 10 : 100;
        if (major < 0 || minor < 0 || minor >= minors || patch < 0 || patch >= 100) {
            throw new IllegalArgumentException("cuDNN has no number for %d.%d.%d".formatted(major, minor, patch));
        }
        return new CudnnVersion(((long) major * minors + minor) * 100 + patch);
    }

    public int major() {
        return (int) (number / 100 / minors());
    }

    public int minor() {
        return (int) (number / 100 % minors());
    }

    public int patch() {
        return (int) (number % 100);
    }

    private int minors() {
        return number < 10_000 ? 10 : 100;
    }

    public boolean isAtLeast(CudnnVersion other) {
        return compareTo(other) >= 0;
    }

    @Override
    public int compareTo(CudnnVersion other) {
        return Long.compare(number, other.number);
    }

    /** Returns its text, such as {@code 9.19.0}. */
    @Override
    public String toString() {
        return major() + "." + minor() + "." + patch();
    }
}
