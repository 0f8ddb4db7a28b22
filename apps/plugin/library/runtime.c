/* The part of numba's runtime that rules and stages call, on an arena. */
#include "runtime.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

/* numba's calls do not say which processor they come from. A thread-local variable could, but in a library that a
   host loads, a thread's first use of one may allocate or lock. So each running thread notes where its stack is.
   Stacks never overlap and grow downwards, so the nearest such place above a caller is its own thread's. */

enum { LEASES = 256, CACHE_LINE = 64 };

static struct {
    _Alignas(CACHE_LINE) atomic_uintptr_t frame; /* 0 while it is free */
    arena *memory;
} leases[LEASES];
static atomic_int leases_used;

int lend_arena(arena *memory, void *frame) {
    for (int i = 0;; i = (i + 1) % LEASES) {
        uintptr_t none = 0;
        if (!atomic_compare_exchange_strong(&leases[i].frame, &none, (uintptr_t)frame)) continue;
        leases[i].memory = memory;
        for (int used = leases_used; used <= i;) atomic_compare_exchange_weak(&leases_used, &used, i + 1);
        return i;
    }
}

void return_arena(int lease) { atomic_store_explicit(&leases[lease].frame, 0, memory_order_release); }

static arena *own_arena(void) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0), nearest = UINTPTR_MAX;
    int own = 0;
    for (int i = 0, used = leases_used; i < used; i++) {
        uintptr_t frame = atomic_load_explicit(&leases[i].frame, memory_order_relaxed);
        if (frame > here && frame < nearest) nearest = frame, own = i;
    }
    return leases[own].memory;
}

void clear_arena(void) {
    arena *own = own_arena();
    own->used = 0;
    own->freed = NULL;
}

/* Raw memory. A freed piece serves the next request that fits it, so a loop does not use up the arena. */

enum { ARRAY_ALIGNMENT = 32 };

typedef struct piece {
    _Alignas(ARRAY_ALIGNMENT) size_t size; /* of what follows */
    arena *owner;
    struct piece *next_freed;
} piece;

void *NRT_Allocate(size_t size) {
    arena *own = own_arena();
    for (piece **link = &own->freed, *found; (found = *link); link = &found->next_freed)
        if (size <= found->size && found->size / 2 <= size + ARRAY_ALIGNMENT) {
            *link = found->next_freed;
            return found + 1;
        }
    size_t rounded = size + -size % ARRAY_ALIGNMENT;
    if (size > ARENA_BYTES || own->used + sizeof(piece) + rounded > ARENA_BYTES) {
        own->ran_out = 1;
        return NULL;
    }
    piece *fresh = (piece *)(own->memory + own->used);
    *fresh = (piece){.size = rounded, .owner = own};
    own->used += sizeof *fresh + rounded;
    return fresh + 1;
}

void NRT_Free(void *memory) {
    if (!memory) return;
    piece *freed = (piece *)memory - 1;
    freed->next_freed = freed->owner->freed;
    freed->owner->freed = freed;
}

/* Counted memory, for arrays and lists. Compiled code reads `data` directly, so its place is numba's. */

typedef struct {
    size_t references;
    void (*release_items)(void *data);
    void *unused, *data;
    size_t size;
} meminfo;

meminfo *NRT_MemInfo_alloc(size_t size) {
    meminfo *info = NRT_Allocate(sizeof *info);
    void *data = NRT_Allocate(size);
    if (!info || !data) return NULL;
    *info = (meminfo){.references = 1, .data = data, .size = size};
    return info;
}

meminfo *NRT_MemInfo_alloc_aligned(size_t size, unsigned alignment) { return NRT_MemInfo_alloc(size); }

meminfo *NRT_MemInfo_new_varsize_dtor(size_t size, void (*release_items)(void *)) {
    meminfo *info = NRT_MemInfo_alloc(size);
    if (info) info->release_items = release_items;
    return info;
}

void *NRT_MemInfo_varsize_realloc(meminfo *info, size_t size) {
    void *data = NRT_Allocate(size);
    if (!data) return NULL;
    memcpy(data, info->data, size < info->size ? size : info->size);
    NRT_Free(info->data);
    info->size = size;
    return info->data = data;
}

void NRT_incref(meminfo *info) {
    if (info) info->references++;
}

void NRT_decref(meminfo *info) {
    if (!info || --info->references) return;
    if (info->release_items) info->release_items(info->data);
    NRT_Free(info->data);
    NRT_Free(info);
}

/* For reshape. It succeeds if the array is in C order, with no gaps. */
int numba_attempt_nocopy_reshape(intptr_t axes, const intptr_t *shape, const intptr_t *strides, intptr_t new_axes,
                                 const intptr_t *new_shape, intptr_t *new_strides, intptr_t item_size, int fortran) {
    for (intptr_t axis = axes, stride = item_size; axis--; stride *= shape[axis])
        if (shape[axis] > 1 && strides[axis] != stride) return 0;
    for (intptr_t axis = new_axes, stride = item_size; axis--; stride *= new_shape[axis]) new_strides[axis] = stride;
    return !fortran;
}
