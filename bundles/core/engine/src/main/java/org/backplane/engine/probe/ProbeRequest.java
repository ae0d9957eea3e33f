package org.backplane.engine.probe;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.backplane.engine.generation.LoadStep;

/**
 * What a probe is to do. It is written for the child, which has the same version of this class.
 *
 * @param steps the backends that the last one needs, in the order to load them, and then that one
 * @param unload whether the library would be unloaded, so that this must be tried too
 * @param settings those that the backends may read
 */
public record ProbeRequest(List<LoadStep> steps, boolean unload, Map<String, String> settings) {

    /** Returns the library that is on trial. */
    Path library() {
        return steps.getLast().libraries().getLast();
    }

    void write(DataOutputStream out) throws IOException {
        out.writeBoolean(unload);
        writeMap(settings, out);
        out.writeInt(steps.size());
        for (LoadStep step : steps) {
            out.writeUTF(step.name());
            out.writeUTF(step.provider());
            out.writeBoolean(step.global());
            writeMap(step.environment(), out);
            out.writeInt(step.libraries().size());
            for (Path library : step.libraries()) {
                out.writeUTF(library.toString());
            }
        }
    }

    static ProbeRequest read(DataInputStream in) throws IOException {
        boolean unload = in.readBoolean();
        Map<String, String> settings = new TreeMap<>();
        readMap(in, settings);
        List<LoadStep> steps = new ArrayList<>();
        for (int count = in.readInt(); count > 0; count--) {
            LoadStep step =
                    new LoadStep(in.readUTF(), in.readUTF(), new ArrayList<>(), new TreeMap<>(), in.readBoolean());
            readMap(in, step.environment());
            for (int libraries = in.readInt(); libraries > 0; libraries--) {
                step.libraries().add(Path.of(in.readUTF()));
            }
            steps.add(step);
        }
        return new ProbeRequest(steps, unload, settings);
    }

    private static void writeMap(Map<String, String> map, DataOutputStream out) throws IOException {
        out.writeInt(map.size());
        for (Map.Entry<String, String> entry : map.entrySet()) {
            out.writeUTF(entry.getKey());
            out.writeUTF(entry.getValue());
        }
    }

    private static void readMap(DataInputStream in, Map<String, String> map) throws IOException {
        for (int count = in.readInt(); count > 0; count--) {
            map.put(in.readUTF(), in.readUTF());
        }
    }
}
