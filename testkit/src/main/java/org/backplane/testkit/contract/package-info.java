/** The tests that every provider of a contract must pass. A backend's own test class extends one. */
@NullUnmarked
package org.backplane.testkit.contract;

import org.jspecify.annotations.NullUnmarked;
