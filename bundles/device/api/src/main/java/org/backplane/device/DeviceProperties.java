package org.backplane.device;

/**
 * What does not change about a device.
 *
 * @param name the product's name
 * @param architecture what its code is built for, such as {@code sm_90} or {@code amd64}
 * @param processors how many cores or multiprocessors it has, or 0 if its library does not say
 * @param totalMemory in bytes
 */
public record DeviceProperties(String name, String architecture, int processors, long totalMemory) {}
