package org.backplane.tests.consumer;

import java.util.function.BiFunction;
import org.backplane.fixture.Calculator;
import org.backplane.fixture.Counter;
import org.osgi.service.component.annotations.Component;

/** Code in a bundle of its own, which a test has call the calculator. */
@Component(service = BiFunction.class)
public final class CalculatorUser implements BiFunction<Calculator, Runnable, Counter> {
    /** Makes a counter, and then runs the action inside a call. */
    @Override
    public Counter apply(Calculator calculator, Runnable action) {
        Counter counter = calculator.newCounter("kept");
        calculator.applyAndAddId(
                value -> {
                    action.run();
                    return value;
                },
                0);
        return counter;
    }
}
