package org.backplane.nvidia.cudnn;

import org.backplane.binding.Binding;
import org.backplane.binding.OptionalFunction;
import org.backplane.binding.Supports;

/** What tells the releases apart. */
@Binding
interface IdentityBinding {
    /** From release 9 on, this ends the process unless the graph library can be opened. */
    long cudnnGetVersion();

    /** Never called: it is new in release 9, and so shows that release without running any of it. */
    @OptionalFunction
    int cudnnGraphVersionCheck();

    @Supports("cudnnGraphVersionCheck")
    boolean hasGraphLibrary();
}
