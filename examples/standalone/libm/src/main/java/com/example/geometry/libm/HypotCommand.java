package com.example.geometry.libm;

import com.example.geometry.Geometry;
import org.backplane.command.Arguments;
import org.backplane.command.Command;
import org.backplane.command.Result;
import org.backplane.command.Usage;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/** {@code geometry:hypot}, in Gogo and in Karaf. */
@Component
public final class HypotCommand implements Command {
    private final Geometry geometry;

    @Activate
    public HypotCommand(@Reference Geometry geometry) {
        this.geometry = geometry;
    }

    @Override
    public Usage usage() {
        return Usage.of(
                "geometry:hypot",
                "Give the length of the hypotenuse",
                Usage.Operand.required("A"),
                Usage.Operand.required("B"));
    }

    @Override
    public Result run(Arguments arguments) {
        double length = geometry.hypot(number(arguments.get("A")), number(arguments.get("B")));
        return new Result(length, Double.toString(length));
    }

    private static double number(String word) {
        try {
            return Double.parseDouble(word);
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException("'" + word + "' is not a number such as 1.5", e);
        }
    }
}
