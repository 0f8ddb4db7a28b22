/* Passes float32 sound from standard input to standard output through a library's C interface, as a careless host
   would: in place, in blocks of any size, after a reset, and beside another instance. It fails if that allocates.
   Its arguments are the sample rate and the number of ears. */
#include <stdio.h>
#include <stdlib.h>

#include "adaptive_frontend.h"
#include "count_allocations.h"

static float sound[1 << 20], noise[4096];

int main(int count, char **arguments) {
    const char *error = NULL;
    int rate = atoi(arguments[1]), ears = atoi(arguments[2]), inputs = ears * AF_MICROPHONES;
    af_processor *one = af_create(rate, ears, &error), *other = af_create(rate, ears, &error);
    if (error) return fputs(error, stderr), 1;
    size_t length = fread(sound, inputs * sizeof *sound, (1 << 20) / inputs, stdin);
    if (!allocations) return fputs("allocations are not being counted", stderr), 1;

    allocations = 0;
    float *noisy[] = {noise, noise + 1024, noise + 2048, noise + 3072};
    for (int i = 0; i < 4096; i++) noise[i] = rand() / (float)RAND_MAX;
    af_process(one, (const float *const *)noisy, noisy, 1, 999);
#ifdef CHANGED
    af_set(one, CHANGED, 15);
#endif
    af_reset(one);
    af_process(one, NULL, NULL, 1, 0);
    for (size_t at = 0, size; at < length; at += size) {
        size = rand() % 300;
        if (size > length - at) size = length - at;
        float *first = sound + at * inputs, *channels[] = {first, first + 1, first + 2, first + 3};
        af_process(one, (const float *const *)channels, channels, inputs, size);
        af_set(other, AF_OUTPUT_GAIN_DB, size % 20);
        af_process(other, (const float *const *)noisy, noisy, 1, size / 8);
    }
    if (allocations) return fputs("it allocated", stderr), 1;
    if (af_get(one, AF_LATENCY) != rate / 250 || af_set(one, AF_OUTPUT_GAIN_DB, 99) != -1) return 2;
    fwrite(sound, inputs * sizeof *sound, length, stdout);
    af_destroy(one);
    af_destroy(other);
}
