/* An exported adaptive-frontend processor. A research tool, not a medical device. */
#ifndef ADAPTIVE_FRONTEND_H
#define ADAPTIVE_FRONTEND_H

#include <stddef.h>

#ifndef AF_API
#define AF_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define AF_MICROPHONES $microphones /* for each ear */

typedef struct af_processor af_processor;

/* Use the names: the numbers differ from one export to another. */
typedef enum {
$controls
} af_control;

/* `channels` is the number of ears, one or two. The library first checks itself against sound that Python processed.
   On failure it returns NULL and, unless `error` is NULL, points it at the reason. */
AF_API af_processor *af_create(double sample_rate, int channels, const char **error);
AF_API void af_destroy(af_processor *processor);

/* The calls below allocate nothing and take no lock. */

/* Forget all input. The controls stay. No other thread may use the processor meanwhile. */
AF_API void af_reset(af_processor *processor);

/* `in` has each ear's microphones in turn, front first, and `out` has each ear. Sample i of channel c is
   in[c][i * stride]. An output may be an input. One thread at a time may run a processor. */
AF_API void af_process(af_processor *processor, const float *const *in, float *const *out, size_t stride,
                       size_t frames);

/* Any thread may call these two while another runs af_process. A control glides to its new value, with no click.
   af_set returns 0, or -1 if the value had to be brought into range, or was ignored (NaN, or a read-only control). */
AF_API int af_set(af_processor *processor, af_control control, double value);
AF_API double af_get(const af_processor *processor, af_control control);

#ifdef __cplusplus
}
#endif
#endif
