package org.backplane.testkit.abi;

import java.util.List;

/** The language that a vendor's headers are compiled as, with the macros in which {@link Claims} are written. */
enum Language {
    C("cc", "gcc", "c"),
    CPP("c++", "g++", "c++");

    /** The system property that names another platform's compilers, such as {@code aarch64-linux-gnu}. */
    private static final String TARGET = "backplane.abi.target";

    /** The numbers are GCC's type classes. An enum or a bool is promoted to an integer, and an array to a pointer. */
    private static final List<String> C_MACROS = List.of(
            "#define ABI_SAME(a, b) __builtin_types_compatible_p(__typeof__(a), __typeof__(b))",
            "#define ABI_VALUE(t) (*(__typeof__(t) *) 0)",
            "#define ABI_CLASS(t) __builtin_classify_type(ABI_VALUE(t))",
            "#define ABI_INTEGER(t, size) (ABI_CLASS(t) == 1 && sizeof(t) == size)",
            "#define ABI_POINTER(t) (ABI_CLASS(t) == 5 && sizeof(t) == 8)",
            "#define ABI_AGGREGATE(t) (ABI_CLASS(t) == 12 || ABI_CLASS(t) == 13)",
            "#define ABI_TARGET(t) __typeof__(*ABI_VALUE(t))",
            "#define ABI_UNTYPED(t) ABI_SAME(ABI_TARGET(t), void)",
            "#define ABI_ELEMENT(t) __typeof__(*__builtin_choose_expr(ABI_UNTYPED(t), (char *) 0, ABI_VALUE(t)))",
            "#define ABI_WRITABLE(t) (!ABI_SAME(ABI_TARGET(t) *, const ABI_TARGET(t) *))");

    /** The same in C++, which has traits in place of those built-ins. */
    private static final List<String> CPP_MACROS = List.of(
            "#include <type_traits>",
            "#define _Static_assert static_assert",
            "#define ABI_SAME(a, b) (std::is_same_v<std::remove_cv_t<a>, std::remove_cv_t<b>>)",
            "#define ABI_VALUE(t) (*(__typeof__(t) *) 0)",
            "#define ABI_INTEGER(t, size) ((std::is_integral_v<t> || std::is_enum_v<t>) && sizeof(t) == size)",
            "#define ABI_POINTER(t) (std::is_pointer_v<t>)",
            "#define ABI_AGGREGATE(t) (std::is_class_v<t> || std::is_union_v<t>)",
            "#define ABI_TARGET(t) std::remove_pointer_t<std::decay_t<t>>",
            "#define ABI_UNTYPED(t) (std::is_void_v<ABI_TARGET(t)>)",
            "template <class T> using abi_element = std::conditional_t<std::is_void_v<T>, char, T>;",
            "#define ABI_ELEMENT(t) abi_element<ABI_TARGET(t)>",
            "#define ABI_WRITABLE(t) (!std::is_const_v<ABI_TARGET(t)>)");

    private final String compiler;
    private final String crossCompiler;
    private final String option;

    Language(String compiler, String crossCompiler, String option) {
        this.crossCompiler = crossCompiler;
        this.compiler = compiler;
        this.option = option;
    }

    String compiler() {
        String target = System.getProperty(TARGET, "");
        return target.isEmpty() ? compiler : target + "-" + crossCompiler;
    }

    /** Returns its name for the compiler's {@code -x}. */
    String option() {
        return option;
    }

    List<String> macros() {
        return this == C ? C_MACROS : CPP_MACROS;
    }
}
