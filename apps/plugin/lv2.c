/* LV2 glue. Ports are the host's controls, then the three meters, then the inputs, then the outputs. */
#include <lv2/core/lv2.h>
#include <stdio.h>
#include <stdlib.h>

#include "generated.h"

enum { METERS = 3, FIRST_AUDIO = HOST_CONTROLS + METERS };

typedef struct {
    af_processor *processor;
    int channels;
    float *ports[FIRST_AUDIO + 4];
} plugin;

static const LV2_Descriptor descriptors[2];

static LV2_Handle instantiate(const LV2_Descriptor *descriptor, double rate, const char *bundle,
                              const LV2_Feature *const *features) {
    const char *error = "there is not enough memory";
    plugin *self = calloc(1, sizeof *self);
    if (self) {
        self->channels = descriptor == &descriptors[0] ? 2 : 1;
        self->processor = af_create(rate, self->channels, &error);
        if (self->processor) return self;
    }
    fprintf(stderr, "%s: at %g Hz: %s\n", PLUGIN_NAME, rate, error);
    free(self);
    return NULL;
}

static void connect_port(LV2_Handle handle, uint32_t port, void *data) {
    if (port < FIRST_AUDIO + 4) ((plugin *)handle)->ports[port] = data;
}

static void activate(LV2_Handle handle) { af_reset(((plugin *)handle)->processor); }

static void run(LV2_Handle handle, uint32_t frames) {
    plugin *self = handle;
    float **audio = self->ports + FIRST_AUDIO;
    for (int i = 0; i < HOST_CONTROLS; i++) {
        /* A port is a float; at its default, use the exact value that was exported. */
        double initial = CONTROLS[i].initial;
        af_set(self->processor, i, *self->ports[i] == (float)initial ? initial : *self->ports[i]);
    }
    af_process(self->processor, (const float *const *)audio, audio + self->channels, 1, frames);
    for (int i = 0; i < METERS; i++)
        if (self->ports[HOST_CONTROLS + i]) *self->ports[HOST_CONTROLS + i] = af_get(self->processor, AF_LATENCY + i);
}

static void cleanup(LV2_Handle handle) {
    af_destroy(((plugin *)handle)->processor);
    free(handle);
}

static const LV2_Descriptor descriptors[2] = {
    {PLUGIN_URI "#stereo", instantiate, connect_port, activate, run, NULL, cleanup, NULL},
    {PLUGIN_URI "#mono", instantiate, connect_port, activate, run, NULL, cleanup, NULL},
};

LV2_SYMBOL_EXPORT const LV2_Descriptor *lv2_descriptor(uint32_t index) {
    return index < (EARS_DIFFER ? 1 : 2) ? &descriptors[index] : NULL;
}
