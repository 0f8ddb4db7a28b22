/* What a VST3 host calls first: the library's entry points, and the factory that describes and makes the plugin. */
#include "plugin.h"

#define VENDOR "adaptive-frontend"
#define CATEGORY "Audio Module Class"
#define SUBCATEGORIES "Fx|Dynamics"
#define INTERFACE_VERSION "VST 3.7.0"

static const uid CLASS = CLASS_UID;

static result factory_query(void *factory, const uid id, void **found) {
    int known = same_id(id, UNKNOWN_ID) || same_id(id, FACTORY_ID) || same_id(id, FACTORY_2_ID) ||
                same_id(id, FACTORY_3_ID);
    *found = known ? factory : NULL;
    return known ? YES : NO_INTERFACE;
}

static uint32_t lives_for_ever(void *factory) { return 1; }

static result describe(void *factory, factory_info *info) {
    *info = (factory_info){.vendor = VENDOR, .flags = UNICODE_FACTORY};
    return YES;
}

static int32_t count_classes(void *factory) { return 1; }

static result describe_class(void *factory, int32_t index, class_info *info) {
    if (index) return BAD_ARGUMENT;
    *info = (class_info){
        .id = CLASS_UID, .instances = ANY_NUMBER_OF_INSTANCES, .category = CATEGORY, .name = SHORT_NAME};
    return YES;
}

static result detail_class(void *factory, int32_t index, class_details *info) {
    *info = (class_details){
        .subcategories = SUBCATEGORIES, .vendor = VENDOR, .version = VERSION, .interface_version = INTERFACE_VERSION};
    return describe_class(factory, index, &info->basic);
}

static result detail_class_wide(void *factory, int32_t index, wide_class_details *info) {
    if (index) return BAD_ARGUMENT;
    *info = (wide_class_details){
        .id = CLASS_UID, .instances = ANY_NUMBER_OF_INSTANCES, .category = CATEGORY, .subcategories = SUBCATEGORIES};
    widen(SHORT_NAME, info->name, 64);
    widen(VENDOR, info->vendor, 64);
    widen(VERSION, info->version, 64);
    widen(INTERFACE_VERSION, info->interface_version, 64);
    return YES;
}

static result create(void *factory, const uid class_id, const uid interface_id, void **made) {
    *made = NULL;
    if (!same_id(class_id, CLASS)) return NO_INTERFACE;
    plugin *self = new_plugin();
    if (!self) return NO;
    result found = query(self, interface_id, made);
    release(self);
    return found;
}

static const factory_table FACTORY = {
    .unknown = {factory_query, lives_for_ever, lives_for_ever},
    .describe = describe,
    .count_classes = count_classes,
    .describe_class = describe_class,
    .create = create,
    .detail_class = detail_class,
    .detail_class_wide = detail_class_wide,
    .set_host = accept_host,
};

EXPORT void *GetPluginFactory(void) {
    static const factory_table *factory = &FACTORY;
    return &factory;
}

/* Each platform has its own names for loading and unloading. */
#if defined _WIN32
EXPORT _Bool InitDll(void) { return 1; }
EXPORT _Bool ExitDll(void) { return 1; }
#elif defined __APPLE__
EXPORT _Bool bundleEntry(void *bundle) { return 1; }
EXPORT _Bool bundleExit(void) { return 1; }
#else
EXPORT _Bool ModuleEntry(void *library) { return 1; }
EXPORT _Bool ModuleExit(void) { return 1; }
#endif
