package org.backplane.karaf;

import static java.util.Objects.requireNonNull;

import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.MethodModel;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/** Every change that the agent makes to Karaf's code. */
final class Rewrites {
    private static final ClassDesc SUBJECT = ClassDesc.of("javax.security.auth.Subject");
    private static final ClassDesc HOOKS = ClassDesc.of(KarafHooks.class.getName());
    private static final MethodTypeDesc RUNNABLE_TO_RUNNABLE =
            MethodTypeDesc.ofDescriptor("(Ljava/lang/Runnable;)Ljava/lang/Runnable;");
    private static final String KARAF = "org/apache/karaf/";
    private static final String JAAS_HELPER = KARAF + "util/jaas/JaasHelper";

    /**
     * What takes the place of the calls of one method.
     *
     * @param inClasses the beginnings of the names of the classes to change
     * @param callee the beginning of the method's owner, name and descriptor
     */
    private record Rewrite(List<String> inClasses, String callee, BiConsumer<CodeBuilder, InvokeInstruction> code) {}

    private static final List<Rewrite> ALL = List.of(
            // Each of these asks about its own thread's context, so the argument says nothing more.
            new Rewrite(
                    List.of(KARAF, "org/apache/felix/eventadmin/"),
                    "javax/security/auth/Subject.getSubject(",
                    (code, _) -> code.pop().invokestatic(SUBJECT, "current", MethodTypeDesc.of(SUBJECT))),
            // A console's thread belongs to one login, and ends with it.
            new Rewrite(
                    List.of(
                            KARAF + "shell/impl/console/osgi/LocalConsoleManager",
                            KARAF + "shell/ssh/ShellFactoryImpl",
                            KARAF + "jaas/command/SuCommand"),
                    "java/lang/Thread.<init>(Ljava/lang/Runnable;Ljava/lang/String;)",
                    (code, call) -> code.swap()
                            .invokestatic(HOOKS, "asCurrentUser", RUNNABLE_TO_RUNNABLE)
                            .swap()
                            .with(call)),
            // Commands run on pooled threads. There the user goes with each task, and never stays with a thread.
            new Rewrite(
                    List.of("org/apache/felix/gogo/runtime/CommandSessionImpl"),
                    "java/util/concurrent/Executors.newCachedThreadPool(Ljava/util/concurrent/ThreadFactory;)",
                    (code, call) -> code.invokestatic(HOOKS, "newCachedThreadPool", call.typeSymbol())),
            new Rewrite(
                    List.of(KARAF + "shell/commands/impl/WatchAction"),
                    "java/util/concurrent/ScheduledExecutorService.scheduleAtFixedRate(",
                    (code, call) -> code.invokestatic(
                            HOOKS,
                            "scheduleAtFixedRate",
                            call.typeSymbol()
                                    .insertParameterTypes(0, call.owner().asSymbol()))),
            // Bundles must be able to see the hooks.
            new Rewrite(
                    List.of(KARAF + "main/Main"),
                    "org/osgi/framework/launch/FrameworkFactory.newFramework(",
                    (code, call) -> code.dup()
                            .invokestatic(HOOKS, "delegateToHooks", MethodTypeDesc.ofDescriptor("(Ljava/util/Map;)V"))
                            .with(call)));

    private Rewrites() {}

    /** Returns the changed class, or nothing if no rewrite applies. */
    static Optional<byte[]> apply(String name, byte[] original, ClassLoader loader) {
        List<Rewrite> candidates = ALL.stream()
                .filter(rewrite -> rewrite.inClasses().stream().anyMatch(name::startsWith))
                .toList();
        if (candidates.isEmpty()) {
            return Optional.empty();
        }
        ClassFile classFiles = ClassFile.of(ClassFile.ClassHierarchyResolverOption.of(
                ClassHierarchyResolver.defaultResolver().orElse(ClassHierarchyResolver.ofResourceParsing(loader))));
        ClassModel model = classFiles.parse(original);
        Map<String, Rewrite> byCallee = new HashMap<>();
        for (PoolEntry entry : model.constantPool()) {
            if (entry instanceof MemberRefEntry member) {
                String callee = describe(member);
                candidates.stream()
                        .filter(rewrite -> callee.startsWith(rewrite.callee()))
                        .forEach(rewrite -> byCallee.put(callee, rewrite));
            }
        }
        if (byCallee.isEmpty()) {
            return Optional.empty();
        }
        ClassTransform calls = replacingCalls(byCallee);
        return Optional.of(
                classFiles.transformClass(model, name.equals(JAAS_HELPER) ? calls.andThen(replacingDoAs()) : calls));
    }

    private static String describe(MemberRefEntry member) {
        return member.owner().asInternalName() + "." + member.name().stringValue()
                + member.type().stringValue();
    }

    private static ClassTransform replacingCalls(Map<String, Rewrite> byCallee) {
        Predicate<MethodModel> makesOne = method -> method.code().stream()
                .flatMap(code -> code.elementStream())
                .anyMatch(element ->
                        element instanceof InvokeInstruction call && byCallee.containsKey(describe(call.method())));
        return ClassTransform.transformingMethodBodies(makesOne, (code, element) -> {
            if (element instanceof InvokeInstruction call && byCallee.containsKey(describe(call.method()))) {
                requireNonNull(byCallee.get(describe(call.method()))).code().accept(code, call);
            } else {
                code.with(element);
            }
        });
    }

    /** Karaf's two {@code doAs} methods become the JDK's, which have the same signatures. */
    private static ClassTransform replacingDoAs() {
        return (type, element) -> {
            if (element instanceof MethodModel method && method.methodName().equalsString("doAs")) {
                type.withMethodBody(
                        method.methodName(),
                        method.methodType(),
                        method.flags().flagsMask(),
                        code -> code.aload(0)
                                .aload(1)
                                .invokestatic(SUBJECT, "doAs", method.methodTypeSymbol())
                                .areturn());
            } else {
                type.with(element);
            }
        };
    }
}
