package org.backplane.module.tvmffi.registry;

import java.util.List;
import java.util.Optional;
import org.backplane.module.ModulePart;
import org.backplane.module.TensorDevice;
import org.backplane.module.tvmffi.call.CallTarget;

/** The functions of one generation, in this process or in a worker. It is used only while the generation is held. */
interface ModuleCode {
    List<ModulePart> describe();

    Optional<CallTarget> find(String name, boolean queryImports);

    /** Returns where it runs, if it is a model. */
    Optional<TensorDevice> device();

    void close();
}
