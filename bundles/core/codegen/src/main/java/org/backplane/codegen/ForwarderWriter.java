package org.backplane.codegen;

import java.util.List;
import java.util.Set;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;

/** Writes the classes that stand between a caller and a backend: a contract's forwarder, and a live object's handle. */
final class ForwarderWriter {
    private static final Set<String> OWN_METHODS = Set.of("toString()", "hashCode()", "equals(java.lang.Object)");

    private ForwarderWriter() {}

    static void contract(Subject subject, Source out) {
        TypeElement type = subject.type();
        Mistake.check(type.getModifiers().contains(Modifier.PUBLIC), type, "a @Contract must be public");
        Mistake.check(
                !subject.isAutoCloseable(),
                type,
                "a @Contract is shared by all callers, so it cannot be AutoCloseable: hand out a @LiveObject instead");
        open(
                subject,
                out,
                "Forwards each call through a generation's gate, or throws the stub's findings.",
                "Route",
                "$route");
        out.blank().line("private static final JitHint HINT = JitHint.create();");
        for (Member method : forwarded(subject)) {
            writeHinted(subject, out, method);
            writeRouted(subject, out, method);
        }
        out.close();
    }

    /** Writes the method itself, which is all constants once compiled, and small enough to inline into its caller. */
    private static void writeHinted(Subject subject, Source out, Member method) {
        method.openOverride(out);
        out.line("Destination $to = HINT.get();");
        out.line("long $thread = Thread.currentThread().threadId();");
        out.open("if ($route.tryEnterAtHome($to, $thread))");
        writeGuardedCall(subject, out, method, "Route.exitAtHome($thread);");
        out.next("else");
        out.line("%s%s$routed(%s);", method.returnsVoid() ? "" : "return ", method.name(), method.arguments());
        out.close().close();
    }

    private static void writeRouted(Subject subject, Source out, Member method) {
        method.open(out.blank(), "private", method.name() + "$routed");
        out.line("Destination $to = $route.destination();");
        out.line("int $ticket;");
        out.open("while (($ticket = $to.gate().tryEnter()) == Gate.REFUSED)");
        out.line("$to = $route.await();").close();
        writeGuardedCall(subject, out, method, "$to.gate().exit($ticket);");
        out.close();
    }

    private static void writeGuardedCall(Subject subject, Source out, Member method, String exit) {
        out.open("try");
        writeCall(out, method, "((" + subject.type().getQualifiedName() + ") $to.implementation())");
        out.next("finally").line("%s", exit).close();
    }

    static void liveObject(Subject subject, Source out) {
        TypeElement type = subject.type();
        Mistake.check(subject.isAutoCloseable(), type, "a @LiveObject must extend AutoCloseable");
        open(
                subject,
                out,
                "Keeps a backend's object open during each call, and refuses calls once it is closed.",
                "Handle<" + type.getQualifiedName() + ">",
                "$handle",
                "Holdable");
        out.blank().line("@Override").open("public Hold<?> $hold()");
        out.line("return $handle.hold();").close();
        for (Member method : forwarded(subject)) {
            method.openOverride(out);
            if (method.element().toString().equals("close()")) {
                out.line("$handle.close();").line("Reference.reachabilityFence(this);");
            } else {
                out.line("%s $object = $handle.enter();", type.getQualifiedName());
                out.line("int $ticket = $handle.gate().enterHeld();");
                out.open("try");
                writeCall(out, method, "$object");
                out.next("finally")
                        .line("$handle.gate().exitHeld($ticket);")
                        .line("$handle.exit();")
                        .line("Reference.reachabilityFence(this);")
                        .close();
            }
            out.close();
        }
        out.close();
    }

    private static List<Member> forwarded(Subject subject) {
        return subject.methodsOf(subject.type()).stream()
                .filter(method -> !OWN_METHODS.contains(method.element().toString()))
                .toList();
    }

    private static void open(
            Subject subject, Source out, String purpose, String type, String field, String... interfaces) {
        subject.openClass(out, purpose, type + " " + field, interfaces);
        subject.openFactory(out, type + " " + field);
        out.line("return new %s(%s);", subject.className(), field).close();
        out.blank().line("@Override").open("public String toString()");
        out.line("return %s.toString();", field).close();
    }

    private static void writeCall(Source out, Member method, String receiver) {
        out.line("%s%s.%s(%s);", method.returnsVoid() ? "" : "return ", receiver, method.name(), method.arguments());
    }
}
