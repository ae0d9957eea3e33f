package org.backplane.nvidia.cudnn;

import org.backplane.binding.Binding;
import org.backplane.binding.OptionalFunction;
import org.backplane.binding.Supports;

/** The version functions that every release of cuDNN has, so that an old one is refused for what it is. */
@Binding
interface VersionBinding {
    /** From release 9 on, this ends the process unless the graph library can be opened. */
    long cudnnGetVersion();

    /** Never called: it is new in release 9, and so shows that release without running any of it. */
    @OptionalFunction
    int cudnnGraphVersionCheck();

    @Supports("cudnnGraphVersionCheck")
    boolean hasGraphLibrary();
}
