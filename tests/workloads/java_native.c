/* Known.down() of java/Known.java: it works for a while, then calls Known.up(). */

/*
 * JNI's table of functions, by their numbers in its specification. So no JDK is needed to lint it.
 */
enum {
	GET_STATIC_METHOD_ID = 113,
	CALL_STATIC_VOID_METHOD = 141
};

typedef void (*const *const *environment)(void);
typedef void *find_fn(environment, void *class, const char *name, const char *type);
typedef void call_fn(environment, void *class, void *method, ...);

static volatile unsigned long sink;

__attribute__((noinline)) static void native_work(void)
{
	for (unsigned i = 0; i < 10000; i++)
		sink = sink * sink + i;
}

/* NOLINTBEGIN(readability-identifier-naming): JNI chooses the name. */
void Java_com_example_Known_down(environment jni, void *class, int steps);

void Java_com_example_Known_down(environment jni, void *class, int steps)
{
	void *up = ((find_fn *)(*jni)[GET_STATIC_METHOD_ID])(jni, class, "up", "(I)V");

	native_work();
	((call_fn *)(*jni)[CALL_STATIC_VOID_METHOD])(jni, class, up, steps);
	sink++;
}
/* NOLINTEND(readability-identifier-naming) */
