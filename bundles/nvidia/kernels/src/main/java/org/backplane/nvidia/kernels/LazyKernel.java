package org.backplane.nvidia.kernels;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.backplane.api.BackendRetiredException;
import org.backplane.api.BackplaneException;
import org.backplane.device.Device;
import org.backplane.device.Stream;
import org.backplane.nvidia.CacheConfig;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.CudaFunction;
import org.backplane.nvidia.CudaModule;
import org.backplane.nvidia.Kernel;
import org.backplane.nvidia.KernelLaunch;
import org.backplane.runtime.Log;
import org.jspecify.annotations.Nullable;

/** Code that is loaded on each device at its first use, and again after the {@code cuda} bundle's update. */
final class LazyKernel implements Kernel {
    private final Cuda cuda;
    private final byte[] code;
    private final String name;
    private final ConcurrentMap<Device, CudaFunction> functions = new ConcurrentHashMap<>();

    /** Guards loading and the two fields below. A launch of a loaded kernel does without it. */
    private final Lock lock = new ReentrantLock();

    private @Nullable CacheConfig cacheConfig;
    private boolean closed;

    LazyKernel(Cuda cuda, byte[] code, String name) {
        this.cuda = cuda;
        this.code = code;
        this.name = name;
    }

    @Override
    public CudaFunction function(Device device) {
        lock.lock();
        try {
            if (closed) {
                throw new IllegalStateException("the kernel " + name + " is closed: make a new one");
            }
            functions.values().removeIf(LazyKernel::isGone);
            CudaFunction function = functions.get(device);
            if (function == null) {
                function = load(device);
                functions.put(device, function);
            }
            return function;
        } finally {
            lock.unlock();
        }
    }

    /** Loads it wherever the other is loaded, so that code which the driver refuses never replaces a working kernel. */
    void loadBeside(LazyKernel other) {
        try {
            other.functions.keySet().forEach(this::function);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private CudaFunction load(Device device) {
        CudaModule module = cuda.load(device, code);
        try {
            CudaFunction function = module.function(name);
            if (cacheConfig != null) {
                function.setCacheConfig(cacheConfig);
            }
            return function;
        } catch (RuntimeException e) {
            module.close();
            throw e;
        }
    }

    private static boolean isGone(CudaFunction function) {
        try {
            function.module().device();
            return false;
        } catch (BackendRetiredException | IllegalStateException _) {
            return true;
        }
    }

    @Override
    public void launch(Stream stream, KernelLaunch launch) {
        launch(stream.device(), stream, launch);
    }

    void launch(Device device, Stream stream, KernelLaunch launch) {
        CudaFunction loaded = functions.get(device);
        if (loaded != null) {
            try {
                loaded.launch(stream, launch);
                return;
            } catch (BackendRetiredException | IllegalStateException e) {
                if (!isGone(loaded)) {
                    throw e;
                }
            }
        }
        function(device).launch(stream, launch);
    }

    @Override
    public void setCacheConfig(CacheConfig config) {
        lock.lock();
        try {
            cacheConfig = requireNonNull(config, "config");
            functions.values().removeIf(LazyKernel::isGone);
            functions.values().forEach(function -> function.setCacheConfig(config));
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() {
        lock.lock();
        try {
            closed = true;
        } finally {
            lock.unlock();
        }
        for (CudaFunction function : functions.values()) {
            try {
                function.module().close();
            } catch (BackplaneException e) {
                // As after a kernel's fault, which the stream reports. The other devices' modules must still go.
                Log.get().log(System.Logger.Level.WARNING, "unloading " + name + " failed", e);
            }
        }
    }
}
