/* openMHA glue, written against its C plugin interface; it uses none of openMHA's headers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "generated.h"

#define PASCAL_DB 94 /* openMHA's signals are in pascals */
#define VARIABLES (int)(sizeof CONTROLS / sizeof *CONTROLS)

typedef struct {
    float *samples; /* interleaved */
    unsigned channels, frames;
    void *channel_info;
} wave;

typedef struct {
    unsigned channels, domain, fragment, window, fft;
    float sample_rate;
} signal_format;

typedef struct {
    af_processor *processor;      /* between prepare and release */
    unsigned channels;
    double values[VARIABLES];     /* shared by the configuration and the audio thread, through atomics */
    char error[256];
} plugin;

static double get(plugin *self, int i) {
    double value;
    __atomic_load(&self->values[i], &value, __ATOMIC_RELAXED);
    return value;
}

static void put(plugin *self, int i, double value) { __atomic_store(&self->values[i], &value, __ATOMIC_RELAXED); }

static void read_meters(plugin *self) {
    for (int i = AF_LATENCY; i < VARIABLES; i++) put(self, i, af_get(self->processor, i));
}

#define FAIL(...) (snprintf(self->error, sizeof self->error, __VA_ARGS__), 1)

EXPORT unsigned MHA_DYNAMIC_MHAGetVersion(void) { return MHA_MAJOR << 24 | MHA_MINOR << 16 | 0x1f; }

EXPORT int MHA_DYNAMIC_MHAInit(void *shared_variables, const char *name, void **handle) {
    plugin *self = *handle = calloc(1, sizeof *self);
    for (int i = 0; self && i < HOST_CONTROLS; i++) put(self, i, CONTROLS[i].initial);
    return !self;
}

EXPORT int MHA_DYNAMIC_MHARelease(plugin *self) {
    af_destroy(self->processor);
    self->processor = NULL;
    return 0;
}

EXPORT void MHA_DYNAMIC_MHADestroy(plugin *self) {
    if (self) MHA_DYNAMIC_MHARelease(self);
    free(self);
}

EXPORT int MHA_DYNAMIC_MHAPrepare(plugin *self, signal_format *format) {
    const char *error;
    if (format->domain != 0) return FAIL("this plugin takes waveforms, not spectra");
    MHA_DYNAMIC_MHARelease(self);
    self->channels = format->channels;
    self->processor = af_create(format->sample_rate, format->channels, &error);
    if (!self->processor) return FAIL("%s", error);
    af_set(self->processor, AF_OUTPUT_FULL_SCALE_DB, PASCAL_DB);
    read_meters(self);
    return 0;
}

EXPORT int MHA_DYNAMIC_MHAProc_wave2wave(plugin *self, wave *in, wave **out) {
    if (!self->processor || in->channels != self->channels) return FAIL("the plugin is not prepared for this signal");
    float *channels[] = {in->samples, in->samples + 1};
    for (int i = 0; i < HOST_CONTROLS; i++) af_set(self->processor, i, get(self, i));
    af_process(self->processor, (const float *const *)channels, channels, in->channels, in->frames);
    read_meters(self);
    *out = in;
    return 0;
}

static int is_variable(int i) { return i != AF_OUTPUT_FULL_SCALE_DB; }

static void show(plugin *self, int i, char *text, size_t size) {
    if (CONTROLS[i].toggle) snprintf(text, size, "%s", get(self, i) ? "yes" : "no");
    else snprintf(text, size, "%.9g", get(self, i));
}

static int assign(plugin *self, int i, const char *text) {
    const control *c = &CONTROLS[i];
    char *end;
    if (i >= HOST_CONTROLS) return FAIL("%s is read-only", c->name);
    if (c->toggle) {
        if (strcmp(text, "yes") && strcmp(text, "no")) return FAIL("%s must be yes or no", c->name);
        put(self, i, *text == 'y');
        return 0;
    }
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= c->least && value <= c->most))
        return FAIL("%s must be a number from %g to %g", c->name, c->least, c->most);
    put(self, i, value);
    return 0;
}

static int list(plugin *self, int with_values, char *answer, size_t size) {
    size_t used = snprintf(answer, size, "%s", with_values ? "" : "[");
    for (int i = 0; i < VARIABLES && used < size; i++) {
        char value[32];
        if (!is_variable(i)) continue;
        show(self, i, value, sizeof value);
        used += with_values ? snprintf(answer + used, size - used, "# %s\n%s%s = %s\n\n", CONTROLS[i].label,
                                       i < HOST_CONTROLS ? "" : "# ", CONTROLS[i].name, value)
                            : snprintf(answer + used, size - used, "%s%s", CONTROLS[i].name, i + 1 < VARIABLES ? " " : "]");
    }
    return 0;
}

#define ANSWER(...) (snprintf(answer, size, __VA_ARGS__), 0)

/* The host finds out what it may ask through "?cmds", and saves a variable that has "?val" and "?perm". */
static int query(plugin *self, int i, const char *what, char *answer, size_t size) {
    const control *c = &CONTROLS[i];
    if (!*what || !strcmp(what, "val")) return show(self, i, answer, size), 0;
    if (!strcmp(what, "cmds")) return ANSWER("[?cmds ?help ?perm ?type ?val]");
    if (!strcmp(what, "help")) return ANSWER("%s", c->label);
    if (!strcmp(what, "perm")) return ANSWER("%s", i < HOST_CONTROLS ? "writable" : "monitor");
    if (!strcmp(what, "type")) return ANSWER("%s", c->toggle ? "bool" : "float");
    return FAIL("unknown query: ?%s", what);
}

/* Commands are "name = value", "name?query" and "?query". */
EXPORT int MHA_DYNAMIC_MHASet(plugin *self, const char *command, char *answer, unsigned size) {
    char name[64] = "", operation = 0, argument[64] = "", extra;
    int taken = 0;
    if (size) *answer = 0;
    sscanf(command, " %63[a-z_]%n", name, &taken);
    if (sscanf(command + taken, " %c %63s %c", &operation, argument, &extra) > 2)
        return FAIL("a value must be one number or word: %s", command);
    if (!*name && !operation) return 0;
    if (!*name && operation == '?') {
        if (!*argument || !strcmp(argument, "entries")) return list(self, !*argument, answer, size);
        if (!strcmp(argument, "cmds")) return ANSWER("[?cmds ?entries ?type]");
        if (!strcmp(argument, "type")) return ANSWER("parser");
    }
    for (int i = 0; i < VARIABLES; i++) {
        if (!is_variable(i) || strcmp(name, CONTROLS[i].name)) continue;
        if (operation == '=') return assign(self, i, argument);
        if (operation == '?') return query(self, i, argument, answer, size);
    }
    return FAIL("unknown variable or query: %s", command);
}

EXPORT const char *MHA_DYNAMIC_MHAStrError(plugin *self, int error) {
    return self ? self->error : "there is not enough memory";
}
