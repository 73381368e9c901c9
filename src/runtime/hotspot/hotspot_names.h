/* A method's names as Java's programmers write them, from those in its class file. */
#pragma once

#include "base/buffer.h"

struct hotspot_names {
	struct buffer texts; /* the first is the name: com.example.Foo.bar */
	size_t signature;    /* where com.example.Foo.bar(int, java.lang.String[]) starts */
	size_t file;	     /* and com/example/Foo.java */
};

/* `type` is a descriptor such as "(I[Ljava/lang/String;)V". `file` may be empty. */
void hotspot_names_make(struct hotspot_names *names, const char *class, const char *method,
			const char *type, const char *file);
