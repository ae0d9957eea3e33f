package org.backplane.api;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.osgi.annotation.bundle.Capability;

/**
 * Marks an interface that applications program against and backends provide.
 *
 * <p>The annotation processor writes the interface's forwarder, and bnd declares the contract in the manifest. While
 * that bundle is active the resolver registers one lasting service for the contract, which forwards each call to the
 * best available backend and throws {@link BackendUnavailableException} when there is none.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@Capability(namespace = Contract.NAMESPACE, name = "${@class}")
@Capability(namespace = "osgi.service", attribute = "objectClass:List<String>=${@class}", effective = "active")
@org.osgi.annotation.bundle.Requirement(
        namespace = "osgi.extender",
        name = Contract.EXTENDER,
        version = "1.0",
        effective = "active")
@org.osgi.annotation.bundle.Requirement(
        namespace = Contract.BACKEND_NAMESPACE,
        filter = "(contracts=${@class})",
        effective = "active",
        cardinality = org.osgi.annotation.bundle.Requirement.Cardinality.MULTIPLE,
        resolution = org.osgi.annotation.bundle.Requirement.Resolution.OPTIONAL)
public @interface Contract {
    /**
     * The capability namespace that declares a backend, so that a provisioning tool can find it. Its attribute of the
     * same name is the backend's name, and {@code contracts} lists the names of its contracts.
     */
    String BACKEND_NAMESPACE = "backplane.backend";

    /** The capability namespace that declares a contract. Its attribute of the same name is the interface's name. */
    String NAMESPACE = "backplane.contract";

    /** The resolver's name in the {@code osgi.extender} namespace. */
    String EXTENDER = "backplane";

    /**
     * Whether callers build up state in the backend. Once used, a stateful contract stays with its backend until an
     * operator prefers another or disables it. A stateless one fails over and back freely.
     */
    boolean stateful() default false;
}
