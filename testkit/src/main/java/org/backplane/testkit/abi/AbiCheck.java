package org.backplane.testkit.abi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.element.Element;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.element.VariableElement;
import javax.lang.model.util.ElementFilter;
import javax.lang.model.util.Elements;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;
import org.backplane.api.LibraryVersion;
import org.backplane.binding.Supports;
import org.backplane.binding.Symbol;
import org.backplane.binding.Upcall;
import org.backplane.testkit.Artifacts;

/**
 * Has the C compiler compare a binding with its vendor's headers: every function's name, result and parameters, every
 * struct's size and fields, and every constant.
 *
 * <p>A constant is named as in C, and a {@code @Struct} record as its C type, with components named as its fields. A
 * component whose name begins with {@code skipped} stands for fields that the binding does not use.
 *
 * {@snippet :
 * AbiCheck.of("backplane-nvidia-nvrtc", "org.backplane.nvidia.nvrtc.NvrtcBinding")
 *         .headers("nvrtc.h")
 *         .includeFolders(CudaHeaders.folders(13))
 *         .version("13.0")
 *         .verify();
 * }
 */
public final class AbiCheck {
    private final Path classes;
    private final String binding;
    private final List<String> headers = new ArrayList<>();
    private final List<String> flags = new ArrayList<>();
    private final Map<String, Number> constants = new LinkedHashMap<>();
    private final Set<String> absent = new LinkedHashSet<>();
    private Language language = Language.C;
    private LibraryVersion version = LibraryVersion.of(0, 0);

    private AbiCheck(Path classes, String binding) {
        this.classes = classes;
        this.binding = binding;
    }

    /** Checks a binding in a built bundle, with all the interfaces that it extends. */
    public static AbiCheck of(String artifact, String binding) {
        return of(Artifacts.find(artifact), binding);
    }

    /** Checks a binding in a jar or a folder of classes, by its canonical name. */
    public static AbiCheck of(Path classes, String binding) {
        return new AbiCheck(classes, binding);
    }

    public AbiCheck headers(String... names) {
        headers.addAll(List.of(names));
        return this;
    }

    public AbiCheck includeFolders(List<Path> folders) {
        folders.forEach(folder -> flags.add("-I" + folder));
        return this;
    }

    /** Compiles the headers as C++, for those that declare a C API and are not valid C. */
    public AbiCheck asCpp() {
        language = Language.CPP;
        return this;
    }

    /** Sets the headers' version, which chooses among a method's {@code @Symbol} ranges. */
    public AbiCheck version(String text) {
        version = new LibraryVersion(text);
        return this;
    }

    /** Adds a constant that is kept outside the binding, such as in an enum of the contract. */
    public AbiCheck constant(String name, Number value) {
        constants.put(name, value);
        return this;
    }

    /** Names optional functions and constants that this version's headers are known to lack. */
    public AbiCheck without(String... names) {
        absent.addAll(List.of(names));
        return this;
    }

    /** Fails with every difference. */
    public void verify() throws IOException, InterruptedException {
        assertThat(differences())
                .as("differences between %s and %s of %s", binding, headers, version)
                .isEmpty();
    }

    /** Returns one line for each difference, which begins with the C name. */
    public List<String> differences() throws IOException, InterruptedException {
        Claims claims;
        try (StandardJavaFileManager files =
                ToolProvider.getSystemJavaCompiler().getStandardFileManager(null, null, UTF_8)) {
            Elements elements = elements(files);
            TypeElement type = requireNonNull(elements.getTypeElement(binding), binding + " is not in " + classes);
            List<? extends Element> members = elements.getAllMembers(type);
            Map<ExecutableElement, String> functions = new LinkedHashMap<>();
            for (ExecutableElement method : ElementFilter.methodsIn(members)) {
                symbolOf(method).filter(name -> !absent.contains(name)).ifPresent(name -> functions.put(method, name));
            }
            claims = new Claims(new Headers(language, headers, flags, List.copyOf(functions.values())));
            functions.forEach((method, name) -> claims.function(name, method));
            Map<String, Number> values = new LinkedHashMap<>(constants);
            for (VariableElement field : ElementFilter.fieldsIn(members)) {
                if (field.getConstantValue() instanceof Number value) {
                    values.put(field.getSimpleName().toString(), value);
                }
            }
            values.keySet().removeAll(absent);
            values.forEach(claims::constant);
        }
        assertThat(claims.isEmpty()).as("%s binds nothing", binding).isFalse();
        return claims.refuted();
    }

    /** The binding's annotations are kept in class files alone, where javac can read them and reflection cannot. */
    private Elements elements(StandardJavaFileManager files) throws IOException {
        files.setLocationFromPaths(StandardLocation.CLASS_PATH, List.of(classes, Artifacts.find("backplane-api")));
        JavacTask task = (JavacTask)
                ToolProvider.getSystemJavaCompiler().getTask(null, files, null, List.of("-proc:none"), null, null);
        return task.getElements();
    }

    /** Returns the symbol that a method calls in this version, if it calls one. */
    private Optional<String> symbolOf(ExecutableElement method) {
        if (!method.getModifiers().contains(Modifier.ABSTRACT)
                || method.getAnnotation(Supports.class) != null
                || method.getReturnType().toString().startsWith(Upcall.class.getName())) {
            return Optional.empty();
        }
        String name = method.getSimpleName().toString();
        Symbol[] symbols = method.getAnnotationsByType(Symbol.class);
        if (symbols.length == 0) {
            return Optional.of(name);
        }
        return Stream.of(symbols)
                .filter(each -> each.since().isEmpty() || hasReached(each.since()))
                .filter(each -> each.before().isEmpty() || !hasReached(each.before()))
                .map(each -> each.value().isEmpty() ? name : each.value())
                .findFirst();
    }

    private boolean hasReached(String bound) {
        return version.compareTo(new LibraryVersion(bound)) >= 0;
    }
}
