package com.example.geometry.libm;

import com.example.geometry.Geometry;
import java.util.List;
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
        return new Usage(
                "geometry:hypot",
                "Give the length of the hypotenuse",
                List.of(),
                List.of(Usage.Operand.required("A"), Usage.Operand.required("B")));
    }

    @Override
    public Result run(Arguments arguments) {
        double length = geometry.hypot(Double.parseDouble(arguments.get("A")), Double.parseDouble(arguments.get("B")));
        return new Result(length, Double.toString(length));
    }
}
