package org.backplane.module.tvmffi.call;

import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.backplane.api.BackendStatus;
import org.backplane.api.BackendUnavailableException;
import org.backplane.api.Finding;
import org.backplane.module.tvmffi.abi.Libc;
import org.backplane.module.tvmffi.abi.RuntimeApi;
import org.backplane.module.tvmffi.environment.ModuleEnvironment;
import org.backplane.module.tvmffi.environment.RuntimeProvider;
import org.backplane.module.tvmffi.environment.TvmProvider;
import org.backplane.runtime.Gate;
import org.backplane.runtime.GeneratedClass;
import org.backplane.runtime.Handle;
import org.backplane.runtime.Linkage;
import org.backplane.runtime.UpcallStub;
import org.backplane.spi.Library;
import org.backplane.spi.NativeLibrary;
import org.jspecify.annotations.Nullable;

/** The state that the calls of all modules share: the C library, the runtime, and what crosses to kernels. */
public final class Engine {
    public final ModuleEnvironment environment;
    public final Libc libc;
    /** The address of {@code free}, which is the deleter of what Java makes in one block. */
    final long free;

    public final Errors errors;
    public final DeferredReleases deferredReleases = new DeferredReleases();
    public final DeleterOwners deleterOwners = new DeleterOwners();
    public final QueuedWork queuedWork = new QueuedWork();
    final Tensors tensors;
    public final JavaObjects javaObjects;
    public final Allocator allocator;
    final NativeFunction.Factory functions;
    /** Owns the objects that belong to no module. Each module holds its root handle, and the engine ends with that. */
    public final ObjectOwner runtimeOwner;

    private final NativeLibrary libcLibrary;
    private final Set<UpcallStub<?>> upcalls = ConcurrentHashMap.newKeySet();
    private volatile @Nullable FfiRuntime runtime;
    private volatile boolean reachableForGood;
    private volatile boolean pointersKept;

    public Engine(ModuleEnvironment environment, NativeFunction.Factory functions) {
        this.functions = functions;
        this.environment = environment;
        this.libcLibrary = environment.loader().open(Library.nameHere("libc.so.6", "ucrtbase.dll"));
        this.libc = bind(Libc.class, libcLibrary);
        this.free = libcAddress("free");
        this.runtimeOwner = new ObjectOwner(
                this, Handle.root("the TVM-FFI runtime", new Gate(), this::end), ObjectOwner.Kind.LIBRARY);
        this.errors = new Errors(this);
        this.tensors = new Tensors(this);
        this.javaObjects = new JavaObjects(this);
        this.allocator = new Allocator(this);
    }

    /** Both libraries that are bound here stay mapped for good, so the bindings need no generation. */
    private <T> T bind(Class<T> binding, NativeLibrary library) {
        return GeneratedClass.BINDING.create(binding, new Linkage(library, upcalls));
    }

    long libcAddress(String function) {
        return libcLibrary.unsafeAddress(function);
    }

    /** Returns the runtime if it has been used. This never waits, so it may run between a call and its error. */
    @Nullable
    public FfiRuntime attachedRuntime() {
        return runtime;
    }

    /** Returns the runtime, if its backend is available once it has started. */
    public Optional<FfiRuntime> findRuntime() {
        // TVM registers its functions as it loads, in a table that nothing may read meanwhile.
        environment.awaitBackend(TvmProvider.NAME);
        return environment
                .awaitBackend(RuntimeProvider.NAME)
                .filter(status -> status.state() == BackendStatus.State.AVAILABLE)
                .map(_ -> attach());
    }

    /** Returns the runtime for something that needs it, such as "an array". */
    public FfiRuntime runtime(String user) {
        FfiRuntime attached = runtime;
        return attached != null ? attached : findRuntime().orElseThrow(() -> noRuntime(user));
    }

    public BackendUnavailableException noRuntime(String user) {
        return unavailable(
                RuntimeProvider.NAME,
                user + " needs the TVM-FFI runtime " + RuntimeProvider.LIBRARY,
                RuntimeProvider.INSTALL);
    }

    /** Explains a need for the library of a backend that is unavailable. */
    public BackendUnavailableException unavailable(String backend, String need, String install) {
        Optional<Finding> cause = environment
                .awaitBackend(backend)
                .flatMap(status -> status.findings().stream().findFirst());
        return new BackendUnavailableException(
                cause.map(Finding::code)
                        .filter(code -> code != Finding.Code.NOT_FOUND)
                        .orElse(Finding.Code.MISSING_DEPENDENCY),
                need + ", which is unavailable"
                        + cause.map(finding -> ": " + finding.message()).orElse(""),
                cause.map(Finding::fix)
                        .map(fix -> fix.contains(install) ? fix : fix + "; or " + install)
                        .orElse("run backend:enable " + backend + ", or " + install));
    }

    private synchronized FfiRuntime attach() {
        FfiRuntime attached = runtime;
        if (attached == null) {
            NativeLibrary library = environment
                    .loader()
                    .attach(RuntimeProvider.LIBRARY)
                    .orElseThrow(() -> new BackendUnavailableException(
                            Finding.Code.MISSING_DEPENDENCY,
                            "the TVM-FFI runtime is loaded under another soname than " + RuntimeProvider.LIBRARY,
                            RuntimeProvider.INSTALL));
            attached = new FfiRuntime(this, library, bind(RuntimeApi.class, library));
            allocator.install(attached.api());
            runtime = attached;
        }
        return attached;
    }

    /** Says that a library which is never unloaded has function pointers into this engine. */
    public void keepReachable() {
        reachableForGood = true;
    }

    /** Says that a library has stayed mapped after its end, with this engine's function pointers in its variables. */
    public void keepPointers() {
        pointersKept = true;
    }

    /** Takes back what Java has given to the runtime. */
    public void withdraw() {
        FfiRuntime attached = runtime;
        if (attached != null) {
            attached.globals().removeAll();
            allocator.uninstall(attached.api());
        }
    }

    /** Frees the upcall stubs, unless native code may still call them. Those that stay keep this bundle's classes. */
    private void end() {
        deferredReleases.sweep();
        FfiRuntime attached = runtime;
        if (!reachableForGood && javaObjects.isEmpty()) {
            upcalls.forEach(this::release);
            libcLibrary.close();
            if (attached != null) {
                attached.library().close();
            }
        }
    }

    /** Any user of the runtime in this process may have read the allocator's pointer, so that one stays valid. */
    private void release(UpcallStub<?> upcall) {
        if (allocator.isAt(upcall.pointer())) {
            upcall.handOn();
        } else if (pointersKept) {
            upcall.close();
        } else {
            upcall.unsafeFree();
        }
    }
}
