#include "unwind/architecture.h"

const struct architecture *architecture_named(const char *name)
{
	if (strcmp(name, architecture_x86_64.name) == 0)
		return &architecture_x86_64;
	if (strcmp(name, architecture_arm64.name) == 0 || strcmp(name, "arm64") == 0)
		return &architecture_arm64;
	return NULL;
}

const struct architecture *architecture_native(void)
{
#if defined(__x86_64__)
	return &architecture_x86_64;
#elif defined(__aarch64__)
	return &architecture_arm64;
#else
	return NULL;
#endif
}

const struct architecture *architecture_of(const struct image *image)
{
	if (image->swapped)
		return NULL;
	return image->machine == architecture_x86_64.machine  ? &architecture_x86_64
	       : image->machine == architecture_arm64.machine ? &architecture_arm64
							      : NULL;
}
