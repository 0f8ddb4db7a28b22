/* Times a plugin through its host's interface, at 48 kHz in 64-sample blocks, on float32 sound from standard input.
   Its arguments are the format, the library and the number of ears. It prints the least CPU seconds of 15 passes. */
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "interfaces.h"

enum { RATE = 48000, FRAMES = 64 };
static float sound[10 * RATE], left[2 * FRAMES], right[FRAMES], *channels[] = {left, right};
static void *library, *handle;
static int ears;

static void (*c_process)(void *, float **, float **, size_t, size_t);
static void c_block(void) { c_process(handle, channels, channels, 1, FRAMES); }
static void c_start(void) {
    void *(*create)(double, int, void *) = dlsym(library, "af_create");
    c_process = dlsym(library, "af_process");
    handle = create(RATE, ears, NULL);
}

static int (*mha_process)(void *, void *, void *);
static void mha_block(void) {
    struct { float *samples; unsigned channels, frames; void *info; } in = {left, ears, FRAMES}, *out;
    mha_process(handle, &in, &out);
}
static void mha_start(void) {
    int (*init)(void *, char *, void **) = dlsym(library, "MHA_DYNAMIC_MHAInit");
    int (*prepare)(void *, void *) = dlsym(library, "MHA_DYNAMIC_MHAPrepare");
    struct { unsigned counts[5]; float rate; } signal = {{ears, 0, FRAMES}, RATE};
    mha_process = dlsym(library, "MHA_DYNAMIC_MHAProc_wave2wave");
    init(NULL, "aid", &handle);
    if (prepare(handle, &signal)) abort();
}

static const processor_table **audio;
static void vst3_block(void) {
    buffers bus = {.channel_count = ears, .channels = channels};
    block data = {.frames = FRAMES, .input_buses = 1, .output_buses = 1, .inputs = &bus, .outputs = &bus};
    (*audio)->process(audio, &data);
}
static void vst3_start(void) {
    const factory_table **(*get_factory)(void) = dlsym(library, "GetPluginFactory"), **factory = get_factory();
    const component_table **component;
    class_info class;
    uint64_t speakers = ears == 1 ? 1 : 3;
    (*factory)->describe_class(factory, 0, &class);
    (*factory)->create(factory, class.id, COMPONENT_ID, (void **)&component);
    (*component)->unknown.query(component, PROCESSOR_ID, (void **)&audio);
    (*audio)->set_speakers(audio, &speakers, 1, &speakers, 1);
    (*audio)->set_up(audio, &(setup){.most_frames = FRAMES, .sample_rate = RATE});
    if ((*component)->activate(component, 1)) abort();
}

int main(int count, char **arguments) {
    size_t length = fread(sound, sizeof *sound, 10 * RATE, stdin);
    library = dlopen(arguments[2], RTLD_NOW);
    ears = atoi(arguments[3]);
    void (*run)(void);
    if (!strcmp(arguments[1], "vst3")) vst3_start(), run = vst3_block;
    else if (!strcmp(arguments[1], "openmha")) mha_start(), run = mha_block;
    else c_start(), run = c_block;

    double least = INFINITY;
    for (int pass = 0; pass < 15; pass++) {
        clock_t start = clock();
        for (size_t at = 0; at + 2 * FRAMES <= length; at += FRAMES) {
            memcpy(left, sound + at, sizeof left);
            memcpy(right, sound + at, sizeof right);
            run();
        }
        least = fmin(least, (double)(clock() - start) / CLOCKS_PER_SEC);
    }
    printf("%g\n", least);
}
