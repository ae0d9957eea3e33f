package org.backplane.transfer;

import java.util.List;

/** Another agent, as one of its descriptors shows it. */
public record Peer(String name, List<RemoteRegion> regions) {
    private static final int NAMES_SHOWN = 10;

    public Peer {
        regions = List.copyOf(regions);
    }

    /**
     * Returns one of its regions.
     *
     * @throws IllegalArgumentException if it has none of this name
     */
    public RemoteRegion region(String regionName) {
        for (RemoteRegion region : regions) {
            if (region.name().equals(regionName)) {
                return region;
            }
        }
        List<String> some =
                regions.stream().limit(NAMES_SHOWN).map(RemoteRegion::name).toList();
        throw new IllegalArgumentException(
                "peer '%s' has no region '%s', but %s: register it there, and load a new descriptor"
                        .formatted(name, regionName, some));
    }

    /** Returns whether this range lies in one of its regions, and that region is still as given. */
    public boolean covers(RemoteRegion region, long offset, long bytes) {
        return offset >= 0 && bytes >= 0 && bytes <= region.byteSize() - offset && regions.contains(region);
    }
}
