package org.backplane.codegen;

import java.io.IOException;
import java.io.Writer;
import java.lang.annotation.Annotation;
import java.util.Set;
import java.util.function.BiConsumer;
import javax.annotation.processing.AbstractProcessor;
import javax.annotation.processing.RoundEnvironment;
import javax.annotation.processing.SupportedAnnotationTypes;
import javax.lang.model.SourceVersion;
import javax.lang.model.element.TypeElement;
import javax.lang.model.util.ElementFilter;
import org.backplane.api.Contract;
import org.backplane.api.LiveObject;
import org.backplane.binding.Binding;
import org.backplane.runtime.GeneratedClass;

/** Writes a class for each {@link Contract}, {@link LiveObject} and {@link Binding}, and reports their mistakes. */
@SupportedAnnotationTypes({"org.backplane.api.Contract", "org.backplane.api.LiveObject", "org.backplane.binding.*"})
public final class BackplaneProcessor extends AbstractProcessor {
    /** For the compiler, which finds processors through {@code ServiceLoader}. */
    public BackplaneProcessor() {}

    @Override
    public SourceVersion getSupportedSourceVersion() {
        return SourceVersion.latestSupported();
    }

    @Override
    public boolean process(Set<? extends TypeElement> annotations, RoundEnvironment round) {
        generate(round, Contract.class, GeneratedClass.FORWARDER, ForwarderWriter::contract);
        generate(round, LiveObject.class, GeneratedClass.HANDLE, ForwarderWriter::liveObject);
        generate(round, Binding.class, GeneratedClass.BINDING, BindingWriter::write);
        return false;
    }

    private void generate(
            RoundEnvironment round,
            Class<? extends Annotation> annotation,
            GeneratedClass kind,
            BiConsumer<Subject, Source> writer) {
        for (TypeElement type : ElementFilter.typesIn(round.getElementsAnnotatedWith(annotation))) {
            Subject subject = new Subject(processingEnv, type, kind);
            Source source = new Source();
            subject.attempt(() -> {
                subject.requirePlainInterface(annotation);
                writer.accept(subject, source);
            });
            if (subject.isSound()) {
                save(subject, source);
            }
        }
    }

    private void save(Subject subject, Source source) {
        try (Writer file = processingEnv
                .getFiler()
                .createSourceFile(subject.qualifiedClassName(), subject.type())
                .openWriter()) {
            file.write(source.toFile(subject.packageName()));
        } catch (IOException e) {
            processingEnv.getMessager().printError("cannot write " + subject.className() + ": " + e, subject.type());
        }
    }
}
