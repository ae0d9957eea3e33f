/* A library that misbehaves as told: -DON_LOAD, -DON_CHECK and -DON_UNLOAD are statements. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef ON_LOAD
#define ON_LOAD
#endif
#ifndef ON_CHECK
#define ON_CHECK
#endif
#ifndef ON_UNLOAD
#define ON_UNLOAD
#endif

/* Appends this process's id to a file. */
void note(const char *path) {
    FILE *file = fopen(path, "a");
    fprintf(file, "%d\n", getpid());
    fclose(file);
}

void *idle(void *unused) {
    for (;;) pause();
    return unused;
}

void handler(int number) { (void)number; }

__attribute__((constructor)) static void on_load(void) { ON_LOAD; }
__attribute__((destructor)) static void on_unload(void) { ON_UNLOAD; }

/* Returns 0 when there is a device. */
int check(void) {
    ON_CHECK;
    return 0;
}
