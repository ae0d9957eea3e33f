package org.backplane.module.tvmffi.bundles;

import java.io.File;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import org.backplane.runtime.Log;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;

/** What must be known of kernel bundles after a restart and the framework does not keep, as files in bundle storage. */
record BundleNotes(BundleContext context) {
    /** The framework cannot tell a stopped bundle from one that was never started. */
    boolean isStopped(Bundle bundle) {
        return file("stopped-", bundle).exists();
    }

    void setStopped(Bundle bundle, boolean stopped) {
        write(file("stopped-", bundle), stopped ? "" : null);
    }

    /** Notes that the bundle's present revision does not suit its callers, who will not be there to object at a restart. */
    void setRefused(Bundle bundle, boolean refused) {
        write(file("refused-1-", bundle), refused ? revisionOf(bundle) : null);
    }

    boolean isRefused(Bundle bundle) {
        try {
            return Files.readString(file("refused-1-", bundle).toPath()).equals(revisionOf(bundle));
        } catch (IOException noNote) {
            return false;
        }
    }

    private static String revisionOf(Bundle bundle) {
        return Long.toString(bundle.getLastModified());
    }

    private File file(String prefix, Bundle bundle) {
        return context.getDataFile(prefix + bundle.getBundleId());
    }

    private static void write(File note, @Nullable String text) {
        try {
            if (text == null) {
                Files.deleteIfExists(note.toPath());
            } else {
                Files.writeString(note.toPath(), text);
            }
        } catch (IOException e) {
            Log.get().log(Level.WARNING, "cannot write " + note, e);
        }
    }
}
