package org.backplane.resolver;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.backplane.spi.Library;

/**
 * What a probe is to do. It is written for the child, which has the same version of this class.
 *
 * @param steps the backends that the last one needs, in the order to load them, and then that one
 * @param unload whether the library would be unloaded, so that this must be tried too
 * @param settings those that the backends may read
 */
record ProbeRequest(List<Step> steps, boolean unload, Map<String, String> settings) {
    /**
     * One backend, or one bare library.
     *
     * @param provider the provider's class, or empty to load the libraries and no more
     * @param libraries the preloads, and last the main library; none for a backend in Java
     * @param environment the variables to set first, unless they are set
     * @param global whether the main library's symbols are for all later libraries
     */
    record Step(String name, String provider, List<Path> libraries, Map<String, String> environment, boolean global) {
        static Step bare(List<Path> libraries, boolean global) {
            return new Step("the library", "", libraries, Map.of(), global);
        }

        static Step of(Provider provider, List<Path> libraries) {
            Optional<Library> library = provider.declaration().library();
            return new Step(
                    provider.name(),
                    provider.service().getClass().getName(),
                    libraries,
                    library.map(Library::environment).orElse(Map.of()),
                    library.filter(Library::isGlobal).isPresent());
        }
    }

    void write(DataOutputStream out) throws IOException {
        out.writeBoolean(unload);
        writeMap(settings, out);
        out.writeInt(steps.size());
        for (Step step : steps) {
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
        List<Step> steps = new ArrayList<>();
        for (int count = in.readInt(); count > 0; count--) {
            Step step = new Step(in.readUTF(), in.readUTF(), new ArrayList<>(), new TreeMap<>(), in.readBoolean());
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
