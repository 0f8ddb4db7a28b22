/* The C interface: it copies an embedded machine, and hands it to the kernel that numba compiled. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "generated.h"

#define SETTABLE AF_LATENCY
#define ARENA_BYTES (1 << 20)

struct af_processor {
    const design *design;
    unsigned char *machine;
    double *panel;
    int channels;
    double controls[SETTABLE];
    unsigned char *arena; /* for the rules' temporary arrays */
    size_t used;
};

void af_kernel(int64_t machine, int64_t left_in, int64_t right_in, int64_t in_stride, int64_t left_out,
               int64_t right_out, int64_t out_stride, int64_t frames);

/* numba's runtime, for rules that make arrays: memory comes from the arena, which each call of a rule reuses. */

static __thread __attribute__((tls_model("initial-exec"))) af_processor *running;

typedef struct {
    size_t references;
    void *destructor, *destructor_data, *data;
    size_t size;
    void *allocator;
} meminfo;

void *NRT_Allocate(size_t size) {
    if (size > ARENA_BYTES - running->used) return NULL;
    void *memory = running->arena + running->used;
    running->used += (size + 63) & ~(size_t)63;
    return memory;
}

meminfo *NRT_MemInfo_alloc(size_t size) {
    meminfo *info = NRT_Allocate(sizeof *info);
    void *data = NRT_Allocate(size);
    if (!info || !data) return NULL;
    *info = (meminfo){.references = 1, .data = data, .size = size};
    return info;
}

meminfo *NRT_MemInfo_alloc_aligned(size_t size, unsigned alignment) { return NRT_MemInfo_alloc(size); }
void NRT_MemInfo_call_dtor(meminfo *info) {}
void NRT_Free(void *memory) {}

#define DEFINE_RULE(i)                                                                                       \
    int64_t af_rule_##i(int64_t, int64_t, int64_t, int64_t, int64_t, double, double, double);                \
    static int64_t rule_##i(int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, double f, double g, double h) { \
        running->used = 0;                                                                                   \
        return af_rule_##i(a, b, c, d, e, f, g, h);                                                          \
    }
FOR_EACH_RULE(DEFINE_RULE)

static void apply_controls(af_processor *p) {
    p->panel[PANEL_BYPASS] = p->controls[AF_BYPASS] > 0;
    p->panel[PANEL_OUTPUT_GAIN_DB] = p->controls[AF_OUTPUT_GAIN_DB];
    p->panel[PANEL_FULL_SCALE_DB] = p->controls[AF_FULL_SCALE_DB];
    p->panel[PANEL_REFERENCE_DB] = p->controls[AF_REFERENCE_DB];
    p->panel[PANEL_FIXED_BETA] = p->controls[AF_ADAPTIVE] > 0 ? 0 : p->controls[AF_FIXED_BETA];
    p->panel[PANEL_OUTPUT_FULL_SCALE_DB] = p->controls[AF_OUTPUT_FULL_SCALE_DB];
}

static const char *refusal(const design *found, int channels) {
    if (!CPU_SUITS) return "this CPU lacks AVX2 or FMA; export the plugin again on it, with --native";
    if (!found) return "this sample rate is not one of " RATES_TEXT " Hz; export the plugin again with --rate";
    if (channels != 1 && channels != 2) return "the plugin takes one or two channels";
    if (channels == 1 && EARS_DIFFER) return "the ears differ: use two channels, or export again with --ear";
    return NULL;
}

EXPORT af_processor *af_create(double sample_rate, int channels, const char **error) {
    const design *found = NULL;
    for (size_t i = 0; i < sizeof DESIGNS / sizeof *DESIGNS; i++)
        if (DESIGNS[i].sample_rate == sample_rate) found = &DESIGNS[i];
    const char *reason = refusal(found, channels);
    af_processor *p = reason ? NULL : calloc(1, sizeof *p);
    if (p) p->machine = aligned_alloc(64, found->size + ARENA_BYTES);
    if (!p || !p->machine) {
        free(p);
        if (error) *error = reason ? reason : "there is not enough memory";
        return NULL;
    }
    p->design = found;
    p->channels = channels;
    p->panel = (double *)(p->machine + found->panel);
    p->arena = memset(p->machine + found->size, 0, ARENA_BYTES); /* touched now, so that no page faults later */
    for (int i = 0; i < SETTABLE; i++) p->controls[i] = CONTROLS[i].initial;
    af_reset(p);
    return p;
}

EXPORT void af_destroy(af_processor *p) {
    if (p) free(p->machine);
    free(p);
}

EXPORT void af_reset(af_processor *p) {
    memcpy(p->machine, p->design->bytes, p->design->size);
#define LINK_RULE(i) ((int64_t *)(p->machine + p->design->rules))[3 * i] = (int64_t)rule_##i;
    FOR_EACH_RULE(LINK_RULE)
    p->panel[PANEL_CHANNELS] = p->channels;
    apply_controls(p);
}

EXPORT void af_process(af_processor *p, const float *const *in, float *const *out, size_t stride, size_t frames) {
    int right = p->channels - 1;
    running = p;
    af_kernel((int64_t)p->machine, (int64_t)in[0], (int64_t)in[right], stride, (int64_t)out[0], (int64_t)out[right],
              stride, frames);
}

EXPORT int af_set(af_processor *p, af_control control, double value) {
    if ((unsigned)control >= SETTABLE || value != value) return -1;
    double least = CONTROLS[control].least, most = CONTROLS[control].most;
    p->controls[control] = value < least ? least : value > most ? most : value;
    apply_controls(p);
    return p->controls[control] == value ? 0 : -1;
}

EXPORT double af_get(const af_processor *p, af_control control) {
    switch (control) {
    case AF_LATENCY: return p->design->delay_samples;
    case AF_BETA: return p->panel[PANEL_BETA];
    case AF_LEVEL_DB: return p->panel[PANEL_LEVEL_DB];
    case AF_FAULTS: return p->panel[PANEL_BAD_SAMPLES] + p->panel[PANEL_BAD_GAINS] + p->panel[PANEL_RULE_ERRORS];
    default: return (unsigned)control < SETTABLE ? p->controls[control] : 0;
    }
}
