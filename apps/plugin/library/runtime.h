/* Memory for the temporary arrays of users' rules and stages, with no call to the system. */
#include <stddef.h>

#define ARENA_BYTES (1 << 20)

typedef struct {
    unsigned char *memory; /* ARENA_BYTES of it */
    size_t used;
    struct piece *freed;
    int ran_out;
} arena;

/* Code that this thread calls from the stack frame `frame` takes memory from `memory`, until it is returned. */
int lend_arena(arena *memory, void *frame);
void return_arena(int lease);

/* Empty the arena that this thread was lent. */
void clear_arena(void);
