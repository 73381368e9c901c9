/* A library to preload, as if LLVM's were not installed. */
#include <dlfcn.h>
#include <string.h>

void *dlopen(const char *file, int mode)
{
	void *(*real)(const char *, int) = (void *(*)(const char *, int))dlsym(RTLD_NEXT, "dlopen");

	return file && strstr(file, "LLVM") ? NULL : real(file, mode);
}
