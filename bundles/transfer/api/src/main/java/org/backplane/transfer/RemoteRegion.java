package org.backplane.transfer;

/**
 * Memory that a peer had registered when it exported its descriptor.
 *
 * @param device the index of the peer's device that has it
 * @param address where it starts in the peer's process
 */
public record RemoteRegion(String peer, String name, MemoryKind kind, int device, long address, long byteSize)
        implements Target {}
