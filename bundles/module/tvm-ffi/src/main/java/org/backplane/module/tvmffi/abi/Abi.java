package org.backplane.module.tvmffi.abi;

/** The numbers of tvm/ffi/c_api.h and dlpack.h. Offsets in an object count from its header. */
public final class Abi {
    public static final int NONE = 0;
    public static final int INT = 1;
    public static final int BOOL = 2;
    public static final int FLOAT = 3;
    public static final int POINTER = 4;
    public static final int DATA_TYPE = 5;
    public static final int DEVICE = 6;
    public static final int TENSOR_POINTER = 7;
    public static final int RAW_STRING = 8;
    public static final int BYTES_POINTER = 9;
    public static final int MOVED_OBJECT = 10;
    public static final int SMALL_STRING = 11;
    public static final int SMALL_BYTES = 12;
    public static final int FIRST_OBJECT = 64;
    public static final int STRING = 65;
    public static final int BYTES = 66;
    public static final int FUNCTION = 68;
    public static final int SHAPE = 69;
    public static final int TENSOR = 70;
    public static final int ARRAY = 71;
    public static final int MAP = 72;
    public static final int MODULE = 73;
    public static final int HOST_OBJECT = 74;
    public static final int LIST = 75;
    public static final int DICT = 76;

    // TVMFFIAny: the type index, the length of a small string, and the payload
    public static final int ANY_SIZE = 16;
    public static final int SMALL_LENGTH = 4;
    public static final int PAYLOAD = 8;
    public static final int LONGEST_SMALL = 7;

    // TVMFFIObject: the weak and the strong count in one word, the type index, and the deleter
    public static final long ONE_WEAK = 1L << 32;
    public static final int TYPE_INDEX = 8;
    /** Padding, which {@code Tensor} sets to 1 if its arena cannot be closed. */
    public static final int NEVER_CLOSED = 12;

    public static final int DELETER = 16;
    /** Where what an object holds begins: a {@code DLTensor}, a function pointer, or a pointer and a size. */
    public static final int CELL = 24;

    /** A pointer and a size, as in {@code TVMFFIByteArray}. */
    public static final int SPAN_SIZE = 16;

    // DLTensor
    static final int TENSOR_DEVICE = 8;
    static final int TENSOR_RANK = 16;
    static final int TENSOR_TYPE = 20;
    public static final int TENSOR_SHAPE = 24;
    public static final int TENSOR_STRIDES = 32;
    public static final int TENSOR_OFFSET = 40;
    public static final int TENSOR_SIZE = 48;

    // TVMFFITypeInfo
    public static final int TYPE_DEPTH = 4;
    public static final int TYPE_KEY = 8;
    public static final int TYPE_ANCESTORS = 24;
    public static final int TYPE_FIELD_COUNT = 40;
    public static final int TYPE_METHOD_COUNT = 44;
    public static final int TYPE_FIELDS = 48;
    public static final int TYPE_METHODS = 56;

    // TVMFFIFieldInfo and TVMFFIMethodInfo, which both start with the name
    public static final int MEMBER_DOC = 16;
    public static final int MEMBER_METADATA = 32;
    public static final int MEMBER_FLAGS = 48;
    public static final long STATIC_METHOD = 1 << 2;
    public static final int METHOD_FUNCTION = 56;
    public static final int METHOD_SIZE = 72;
    public static final int FIELD_OFFSET = 72;
    public static final int FIELD_GETTER = 80;
    public static final int FIELD_SIZE = 120;

    // TVMFFITypeAttrColumn, which starts with a pointer to the values
    public static final int COLUMN_SIZE = 8;
    public static final int COLUMN_FIRST = 12;

    /** What a safe call returns when an error is raised. */
    public static final int FAILED = -1;

    public static final String FUNCTION_PREFIX = "__tvm_ffi_";
    public static final String METADATA_PREFIX = "_metadata_";
    public static final String DOC_PREFIX = "_doc_";
    public static final String LIBRARY_BIN = "_library_bin";
    public static final String LIBRARY_CONTEXT = "_library_ctx";

    private Abi() {}

    /** Returns whether a function name would lead to one of the ABI's own symbols. */
    public static boolean isReserved(String name) {
        return name.startsWith(METADATA_PREFIX)
                || name.startsWith(DOC_PREFIX)
                || name.equals(LIBRARY_BIN)
                || name.equals(LIBRARY_CONTEXT);
    }
}
