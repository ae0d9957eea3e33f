/**
 * The engine, which loads, selects, swaps and retires backends. It knows no container and no operating system.
 *
 * <p>{@link org.backplane.engine.Engine} is the way in, and {@link org.backplane.engine.BackendSwap} the place to start reading. The states of backends and the routes to them are under the lock of {@link org.backplane.engine.state.BackendRegistry}. No backend code, native code or service event runs under that lock, and a call takes it only when a gate has refused that call.
 */
@NullMarked
package org.backplane.engine;

import org.jspecify.annotations.NullMarked;
