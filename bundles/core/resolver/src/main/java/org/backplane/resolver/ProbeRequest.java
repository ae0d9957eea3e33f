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
 */
record ProbeRequest(List<Step> steps, boolean unload) {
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
        out.writeInt(steps.size());
        for (Step step : steps) {
            out.writeUTF(step.name());
            out.writeUTF(step.provider());
            out.writeBoolean(step.global());
            out.writeInt(step.environment().size());
            for (Map.Entry<String, String> variable : step.environment().entrySet()) {
                out.writeUTF(variable.getKey());
                out.writeUTF(variable.getValue());
            }
            out.writeInt(step.libraries().size());
            for (Path library : step.libraries()) {
                out.writeUTF(library.toString());
            }
        }
    }

    static ProbeRequest read(DataInputStream in) throws IOException {
        boolean unload = in.readBoolean();
        List<Step> steps = new ArrayList<>();
        for (int count = in.readInt(); count > 0; count--) {
            Step step = new Step(in.readUTF(), in.readUTF(), new ArrayList<>(), new TreeMap<>(), in.readBoolean());
            for (int variables = in.readInt(); variables > 0; variables--) {
                step.environment().put(in.readUTF(), in.readUTF());
            }
            for (int libraries = in.readInt(); libraries > 0; libraries--) {
                step.libraries().add(Path.of(in.readUTF()));
            }
            steps.add(step);
        }
        return new ProbeRequest(steps, unload);
    }
}
