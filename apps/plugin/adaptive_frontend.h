/* An exported adaptive-frontend processor. A research tool, not a medical device. */
#ifndef ADAPTIVE_FRONTEND_H
#define ADAPTIVE_FRONTEND_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct af_processor af_processor;

typedef enum {
    AF_BYPASS,               /* 0 or 1; the delay and the limiter stay */
    AF_OUTPUT_GAIN_DB,       /* before the limiter */
    AF_FULL_SCALE_DB,        /* dB SPL of an input with RMS 1 */
    AF_REFERENCE_DB,         /* the level curve's 0 dB, in dB SPL */
    AF_ADAPTIVE,             /* 1: beta follows the curve; 0: it is AF_FIXED_BETA */
    AF_FIXED_BETA,           /* within the range of the exported curve */
    AF_OUTPUT_FULL_SCALE_DB, /* dB SPL of an output with RMS 1; at first the limiter's ceiling */
    AF_LATENCY,              /* in samples; this and the rest are read-only */
    AF_BETA,                 /* of the left ear */
    AF_LEVEL_DB,             /* of the left ear's last frame, in dB SPL */
    AF_FAULTS                /* samples and gains that were not numbers, and steps in which a rule failed */
} af_control;

/* One or two channels. On failure it returns NULL and, unless `error` is NULL, points it at the reason. */
af_processor *af_create(double sample_rate, int channels, const char **error);
void af_destroy(af_processor *processor);

/* Forget all input. The controls stay. */
void af_reset(af_processor *processor);

/* The calls below allocate nothing and take no lock. One thread at a time may use a processor. */

/* Sample i of channel c is in[c][i * stride]. The output may be the input. */
void af_process(af_processor *processor, const float *const *in, float *const *out, size_t stride, size_t frames);

/* Returns 0, or -1 if the value had to be brought into range, or was ignored (NaN, or a read-only control). */
int af_set(af_processor *processor, af_control control, double value);
double af_get(const af_processor *processor, af_control control);

#ifdef __cplusplus
}
#endif
#endif
