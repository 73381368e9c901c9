ringtap(1) "ringtap @VERSION@"

# NAME

ringtap - profile programs and record events on Linux

# SYNOPSIS

*ringtap* _COMMAND_ [_FLAGS_]++
*ringtap help* [_COMMAND_]++
*ringtap --version*

# DESCRIPTION

ringtap shows where a program spends its time. It unwinds each sample as it is recorded, so
programs need no frame pointers, and the contents of stacks do not reach the disk. Its files are
standard perf.data, and its flags are spelt as perf's.

A stack reaches its thread's entry point, or is shown under *[cut]*. A sample is kept, or is
counted as lost.

# COMMANDS

@LIST@
# EXIT STATUS

0 on success, 1 on failure and 2 on wrong usage. For *record* and *diff*, see *ringtap-record*(1) and
*ringtap-diff*(1).

# ENVIRONMENT

*DEBUGINFOD_URLS*
	Servers to ask for debug files that this machine lacks.

# FILES

_/proc/sys/kernel/perf_event_paranoid_
	At 3, which is Debian's default, only root may profile. At 2 users may profile their own
	programs in user space, and at 1 in the kernel too.

_~/.cache/ringtap_
	The kernel's symbols, kept for one boot. It is safe to delete.

_share/doc/ringtap/docs_
	Under the prefix of the installation: a first profile, recipes, troubleshooting and the
	reference.

# EXAMPLES

```
ringtap record -- ./server --port 80
ringtap report
ringtap export -o flame.svg
```

# SEE ALSO

*libringtap*(3), *perf_event_open*(2)
