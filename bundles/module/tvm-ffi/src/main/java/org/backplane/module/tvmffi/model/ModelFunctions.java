package org.backplane.module.tvmffi.model;

import static java.util.stream.Collectors.joining;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.backplane.module.FunctionInfo;
import org.backplane.module.KernelException;
import org.backplane.module.Signature;
import org.backplane.module.Tensor;
import org.backplane.module.tvmffi.library.RuntimePart;
import org.jspecify.annotations.Nullable;

/**
 * Lists the functions of a Relax executable. Its runtime has no call for that, so this reads the texts that it prints
 * of itself: the listing has the names, and the messages among its constants have the parameters' annotations.
 */
public final class ModelFunctions {
    private static final Pattern ENTRY = Pattern.compile("(?m)^@(\\S+?)(?::| num_inputs=\\d+ vm_tir_func;)$");
    private static final Pattern CHECK =
            Pattern.compile("(?s)\"ErrorContext\\(fn=(\\S+), loc=param\\[(\\d+)], param=\\S+, annotation=(.*?)\\) \"");

    private ModelFunctions() {}

    /** Returns them by name. The machine must be initialised. */
    static List<FunctionInfo> read(RuntimePart executable, RuntimePart machine, Map<String, String> types) {
        return ENTRY.matcher((String) executable.call("as_text"))
                .results()
                .map(entry -> entry.group(1))
                .sorted()
                .map(function -> describe(function, machine, types))
                .toList();
    }

    /** Returns the type of each parameter that the model checks, by its function's name and its position. */
    static Map<String, String> parameterTypes(RuntimePart executable) {
        Map<String, String> types = new HashMap<>();
        try {
            CHECK.matcher((String) executable.call("stats"))
                    .results()
                    .forEach(check -> types.putIfAbsent(
                            check.group(1) + " " + check.group(2), ParameterTypes.ofAnnotation(check.group(3))));
        } catch (KernelException cannotPrintAConstant) {
            // The model still checks its arguments.
        }
        return types;
    }

    private static FunctionInfo describe(String function, RuntimePart machine, Map<String, String> types) {
        List<FunctionInfo.Parameter> parameters = LongStream.range(
                        0, (Long) machine.call("get_function_arity", function))
                .mapToObj(i -> new FunctionInfo.Parameter(
                        (String) machine.call("get_function_param_name", function, i),
                        types.getOrDefault(function + " " + i, ParameterTypes.UNKNOWN)))
                .toList();
        Signature signature = new Signature(
                type(ParameterTypes.UNKNOWN),
                parameters.stream()
                        .map(each -> type(ParameterTypes.isTensor(each.type()) ? "ffi.Tensor" : ParameterTypes.UNKNOWN))
                        .toList());
        return new FunctionInfo(function, Optional.of(signature), Map.of(), Optional.empty(), parameters);
    }

    private static Signature.Type type(String name) {
        return new Signature.Type(name, List.of());
    }

    /** Returns the first parameter of a new function that refuses arguments which the old one has taken. */
    public static Optional<String> narrowing(FunctionInfo old, FunctionInfo next) {
        return IntStream.range(
                        0, Math.min(old.parameters().size(), next.parameters().size()))
                .filter(i -> !ParameterTypes.admits(
                        next.parameters().get(i).type(), old.parameters().get(i).type()))
                .mapToObj(i ->
                        old.parameters().get(i) + " to " + next.parameters().get(i))
                .findFirst();
    }

    /** Returns a model's error in the parameters' own terms if an argument does not fit, and otherwise as it is. */
    static KernelException explain(KernelException error, FunctionInfo function, @Nullable Object[] arguments) {
        List<FunctionInfo.Parameter> parameters = function.parameters();
        if (parameters.size() != arguments.length) {
            String names = parameters.stream().map(Object::toString).collect(joining(", "));
            return restated(error, "TypeError", "it takes (" + names + "), and got " + arguments.length + " arguments");
        }
        for (int i = 0; i < arguments.length; i++) {
            FunctionInfo.Parameter parameter = parameters.get(i);
            String takes = "the parameter " + parameter.name() + " takes " + parameter.type() + ", and got ";
            if (arguments[i] instanceof Tensor tensor) {
                if (!ParameterTypes.admits(parameter.type(), ParameterTypes.of(tensor))) {
                    return restated(error, "ValueError", takes + ParameterTypes.of(tensor));
                }
            } else if (ParameterTypes.isTensor(parameter.type())) {
                Object given = arguments[i];
                return restated(
                        error,
                        "TypeError",
                        takes
                                + (given == null
                                        ? "null"
                                        : "a " + given.getClass().getSimpleName()));
            }
        }
        return error;
    }

    private static KernelException restated(KernelException error, String kind, String text) {
        KernelException restated = new KernelException(error.function(), kind, text, error.backtrace());
        restated.initCause(error);
        return restated;
    }
}
