package org.backplane.engine.search;

import java.nio.file.Path;
import java.util.List;

/** Where one library may be installed on this operating system, and what its files are called there. */
public interface InstallLocations {
    /** One install: its name for people, and the folders in it that may hold the library. */
    record Place(String name, List<Path> folders) {}

    /** Takes a folder that a user named as the library's own, as an install prefix and as {@code site-packages}. */
    Place below(Path root);

    /** Returns the places that no setting names, in the documented order. No relative folder is among them. */
    List<Place> automatic();

    /** Returns the files in a folder that stand for one of the library's names, best first. */
    List<Path> filesFor(String name, Path folder);

    /** Returns the major version in a library's file name, or 0. */
    int majorVersionOf(Path file);
}
