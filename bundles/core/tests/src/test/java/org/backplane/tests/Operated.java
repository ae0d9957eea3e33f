package org.backplane.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.backplane.api.BackendResolver;
import org.backplane.api.BackendStatus;
import org.backplane.fixture.Calculator;
import org.backplane.fixture.Script;
import org.backplane.fixture.backend.FixtureProvider;
import org.backplane.fixture.errors.ImportedFailure;
import org.backplane.spi.Declaration;
import org.backplane.spi.Library;
import org.backplane.testkit.BundleBuilder;
import org.backplane.testkit.CCompiler;
import org.backplane.testkit.Container;
import org.backplane.tests.support.Needs;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.osgi.service.cm.ConfigurationAdmin;
import org.osgi.service.log.Logger;
import org.osgi.service.log.LoggerFactory;
import org.osgi.service.metatype.MetaTypeService;

/** The base of tests that run the fixture backend beside Configuration Admin and a log that they can read. */
abstract class Operated {
    @TempDir
    static Path libraries;

    static Path first;
    static Path second;

    @TempDir
    Path folder;

    Container container;
    BackendResolver resolver;
    Calculator calculator;
    final BlockingQueue<String> log = new LinkedBlockingQueue<>();

    @BeforeAll
    static void compile() throws Exception {
        Needs.cCompiler();
        first = CCompiler.compile("calculator.c", libraries.resolve("one/libcalculator.so"), "-DID=1")
                .toRealPath();
        second = CCompiler.compile("calculator.c", libraries.resolve("two/libcalculator.so"), "-DID=2")
                .toRealPath();
    }

    @BeforeEach
    void start() throws Exception {
        Script.reset();
        container = new Container(
                folder,
                Map.of("backplane.calc.library", first.toString(), "backplane.cache", libraries + "/cache"),
                Calculator.class,
                ConfigurationAdmin.class,
                MetaTypeService.class,
                LoggerFactory.class);
        Logger logger = proxy(Logger.class, (_, method, values) -> {
            log.add(method.getName() + ": " + ((Object[]) values[1])[0]);
            return null;
        });
        Logger silent = proxy(Logger.class, (_, method, _) -> method.getReturnType() == boolean.class ? false : null);
        LoggerFactory factory =
                proxy(LoggerFactory.class, (_, _, values) -> "org.backplane".equals(values[0]) ? logger : silent);
        container.context().registerService(LoggerFactory.class, factory, null);
        container.start(new BundleBuilder("fixture.api")
                .exporting(Calculator.class)
                .exporting(ImportedFailure.class)
                .build());
        resolver = container.resolver();
        calculator = container.service(Calculator.class);
        install(Declaration.of("calc", Calculator.class)
                .withRanking(10)
                .withSetting("precision", "How many digits to keep")
                .withLibrary(Library.named("libcalculator.so").withLifetime(Library.Lifetime.UNLOADABLE)));
        install(Declaration.of("spare", Calculator.class));
    }

    private static <T> T proxy(Class<T> type, InvocationHandler calls) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (self, method, values) -> method.getDeclaringClass() == Object.class
                        ? method.invoke(calls, values)
                        : calls.invoke(self, method, values)));
    }

    @AfterEach
    void stop() throws Exception {
        container.close();
    }

    void install(Declaration declaration) throws Exception {
        Script.DECLARATIONS.put(declaration.name(), declaration);
        container.start(new BundleBuilder(declaration.name())
                .containing(FixtureProvider.class)
                .build());
        assertThat(resolver.awaitBackend(declaration.name()).state()).isEqualTo(BackendStatus.State.AVAILABLE);
    }

    /** Returns the next line of the log that has the text. */
    String awaitLog(String text) throws InterruptedException {
        while (true) {
            String line = log.take();
            if (line.contains(text)) {
                return line;
            }
        }
    }
}
