package org.backplane.module.tvmffi.call;

import org.backplane.runtime.Handle;

/**
 * What owns the objects that a call returns: usually a module's generation, whose code they need.
 *
 * @param borrowed whether it is one run of a callback instead, whose caller keeps that code loaded until it returns
 */
public record ObjectOwner(Engine engine, Handle<AutoCloseable> root, boolean borrowed) {}
