/* A library to preload, as if LLVM's were not installed. */
#include <dlfcn.h>
#include <string.h>

void *dlopen(const char *path, int flags)
{
	void *(*real)(const char *, int) = (void *(*)(const char *, int))dlsym(RTLD_NEXT, "dlopen");

	return path && strstr(path, "LLVM") ? NULL : real(path, flags);
}
