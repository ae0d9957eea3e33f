#include <jni.h>

int add(int a, int b) { return a + b; }

JNIEXPORT jint JNICALL Java_org_backplane_benchmarks_Rivals_00024Jni_add(JNIEnv *env, jclass type, jint a, jint b) {
    return a + b;
}
