#include <jni.h>

int add(int a, int b) { return a + b; }

/* A fixed amount of work. One that watched the clock would hide each interruption that it outlasts. */
void work(int steps) {
    for (unsigned long x = 3; steps > 0; steps--) {
        x *= x;
        __asm__ volatile("" : "+r"(x));
    }
}

JNIEXPORT jint JNICALL Java_org_backplane_benchmarks_Rivals_00024Jni_add(JNIEnv *env, jclass type, jint a, jint b) {
    return a + b;
}
